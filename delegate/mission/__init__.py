"""What is sent: the mission, its attachments and the checks that it passes."""
