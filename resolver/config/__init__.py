"""Read, validate, merge and edit the config files."""
