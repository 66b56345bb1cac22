"""Run the saver in a session: give the mod its orders, and record their outcomes."""
