"""Load the policy, resolve it for an agent, and decide on a spawn."""
