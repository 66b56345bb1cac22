"""Read Claude Code's events, transcripts, settings, and agent and skill files."""
