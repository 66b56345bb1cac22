"""The `delegate-hook` hook: a guard rail around the `delegate` command, not a sandbox."""
