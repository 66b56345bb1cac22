"""The names of the profiles."""

PROFILES = ("high", "medium", "low")
