"""Turning text into styled terminal lines. All outside text is sanitised here, on its way out."""
