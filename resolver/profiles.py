"""Define the names of the profiles."""

PROFILES = ("high", "medium", "low")
EVERY_PROFILE = "all"  # the column whose cells apply in each of them
