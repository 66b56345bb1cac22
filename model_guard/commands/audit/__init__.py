"""The `audit` executable."""
