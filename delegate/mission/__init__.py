"""Build and check what is sent: the mission and its attachments."""
