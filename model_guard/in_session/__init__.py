"""What `/model-guard` does inside Claude Code, apart from the pane's live figures, which are the server's."""
