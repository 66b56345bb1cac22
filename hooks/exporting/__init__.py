"""Export each session's usage automatically, through a local outbox, to the team's folder."""
