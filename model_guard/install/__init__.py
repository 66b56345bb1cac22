"""Wire the hooks, the plugin and the skill into Claude Code."""
