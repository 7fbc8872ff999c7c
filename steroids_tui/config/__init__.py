"""Settings: their schema, their layers, and edits that leave the rest of a file alone."""
