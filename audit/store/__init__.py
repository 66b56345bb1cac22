"""Store what was read from transcripts and logs in a SQLite file."""
