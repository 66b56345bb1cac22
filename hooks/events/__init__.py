"""Implement the `agent-model-guard` hook, with one module for each stage of an agent's life."""
