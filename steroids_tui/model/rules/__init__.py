"""The workflow rules, written once for every format and every front end."""
