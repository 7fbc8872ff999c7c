"""Hooks, trust, purge, backups and checklists in the app."""
