"""Files, locks, processes and git. Nothing here knows about tasks."""
