"""The checks behind `model-guard doctor`. Each yields findings, with a fix beside every error."""
