"""Check the speed and memory targets, each measured against its baseline in the same run."""
