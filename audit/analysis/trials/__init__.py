"""Analyze the randomised trials of a model or an effort."""
