"""The files that a Ralph team keeps."""
