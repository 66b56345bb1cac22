"""Implement the checks of `model-guard doctor`. Each yields findings, with a fix for every error."""
