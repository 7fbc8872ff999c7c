"""One open project. Every change, from the app or the command line, is made through it."""

from steroids_tui.project.project import Project

__all__ = ["Project"]
