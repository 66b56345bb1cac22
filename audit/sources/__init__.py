"""Load a history from the guard's logs, exports, MoAI-ADK's rows and Claude Code's transcripts."""
