"""A folder for each executable, and what they share."""
