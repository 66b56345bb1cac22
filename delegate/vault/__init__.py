"""Manage the folder that contains the keys and the saved answers."""
