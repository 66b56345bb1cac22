"""Detect credentials by their text or their file's name. Nothing here uses the network."""
