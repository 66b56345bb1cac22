"""Hold a session's agents to the limits: what they have spent, what follows from it, and how it is shown."""
