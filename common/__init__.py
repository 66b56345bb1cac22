"""Provide general utilities: files, JSON Lines, the cache, errors and translation."""
