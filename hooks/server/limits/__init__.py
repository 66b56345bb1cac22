"""Enforce the limits on a session's agents: track their spending, act on it, and show it."""
