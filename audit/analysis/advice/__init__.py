"""Recommend a policy based on how each agent actually ran."""
