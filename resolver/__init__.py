"""The policy: where it is written, what it resolves to, and the verdict on a spawn."""
