"""Each protocol that a provider can speak has a module, imported only when it is called."""
