"""Implement `/model-guard` inside Claude Code, except for the pane's live figures, which the server provides."""
