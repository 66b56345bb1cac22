"""Wiring the hooks, the plugin and the skill into Claude Code, and checking that they work."""
