"""Automatic exports: each session's usage goes through a local outbox to the team's folder."""
