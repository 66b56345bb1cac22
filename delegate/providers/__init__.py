"""One module for each vendor, imported only when it is called. Each is a `transport.Vendor`."""
