"""Analyze a history to produce reports and advice."""
