"""The one folder that holds the keys and the saved answers."""
