"""Setup, imports, the report, git conflicts, hooks, trust, purge and backups in the app."""
