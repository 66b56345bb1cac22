"""Split the bill into causes, and find the settings that would have lowered it."""
