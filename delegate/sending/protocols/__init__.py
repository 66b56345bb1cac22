"""Implement each protocol that a provider can use, in a module that is imported only when needed."""
