"""The saver in a session: what it orders the mod to do, and what came of that."""
