"""One module for each vendor, imported only when it is called. Each has `send(request) -> Outcome`."""
