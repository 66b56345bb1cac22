"""Implement the `delegate` executable."""
