"""Implement `delegate-hook`, which is a safety check around the `delegate` command, not a sandbox."""
