"""Plumbing that knows nothing of the product: files, JSON Lines, the cache and errors."""
