"""Implement the `model-guard` executable, with a module for each command."""
