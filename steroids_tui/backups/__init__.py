"""Copies of a project's state files, and where they are kept."""
