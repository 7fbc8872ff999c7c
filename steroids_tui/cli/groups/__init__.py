"""The command groups, one to a module."""
