"""Send a mission to each provider, with retries."""
