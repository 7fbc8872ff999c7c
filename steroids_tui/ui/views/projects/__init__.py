"""The list of projects, and going from one to another."""
