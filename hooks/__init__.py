"""The side that faces Claude Code: hook executables, their wiring and the plugin."""
