"""The review screen: a task beside its spec and its diff."""
