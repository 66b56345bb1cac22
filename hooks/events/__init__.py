"""The `agent-model-guard` hook: one module for each moment in an agent's life."""
