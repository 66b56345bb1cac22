"""All that we know of Claude Code: its events, transcripts, settings, and agent and skill files."""
