"""Track a spawn for both the hook and the server: its facts, its single decision and its single log row."""
