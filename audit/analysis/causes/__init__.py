"""The bill split into causes, and the settings that would have lowered it."""
