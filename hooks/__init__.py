"""Connect the guard to Claude Code through the hook executables, their wiring and the plugin."""
