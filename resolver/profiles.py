"""The names of the profiles."""

PROFILES = ("high", "medium", "low")
EVERY_PROFILE = "all"  # the column whose cells hold in each of them
