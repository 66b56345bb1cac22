"""Implement the commands, with a folder for each executable and modules for what they share."""
