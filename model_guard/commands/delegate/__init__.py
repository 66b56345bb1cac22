"""The `delegate` executable."""
