"""The front door: entry points, commands and what they print."""
