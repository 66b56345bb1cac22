"""Implement the `audit` executable."""
