"""Provide the entry points, the commands and their output."""
