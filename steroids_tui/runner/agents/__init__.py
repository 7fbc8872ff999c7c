"""Calling the programs that act as coder and reviewer."""
