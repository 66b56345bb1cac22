"""The SQLite file that keeps what was read from transcripts and logs."""
