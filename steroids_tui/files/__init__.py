"""Safe access to the disk, shared by every format."""
