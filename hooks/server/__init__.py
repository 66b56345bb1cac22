"""Implement the Python side of the plugin's mod, which sets each agent's model and effort and enforces the limits."""
