"""Plumbing that knows nothing of the product: files, JSON Lines, folders, the cache and errors."""
