"""A spawn, as the hook and the server both know it: its facts, its one decision and its one row."""
