"""Carrying a mission to each provider, with its retries."""
