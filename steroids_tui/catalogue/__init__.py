"""The projects on this machine, and how each is doing."""
