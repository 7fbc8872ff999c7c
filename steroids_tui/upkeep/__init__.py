"""Purging, restoring, importing and exporting. Call these from the thread that loads and saves."""
