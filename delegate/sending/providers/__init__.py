"""Providers are data. Each protocol that they speak has a module, imported only when it is called."""
