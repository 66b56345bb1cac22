"""What a history shows: the report, and advice."""
