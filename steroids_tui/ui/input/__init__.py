"""From a key to its action: the keys in effect, their handlers, and their order."""
