"""The on-disk formats, each behind the interface in `base`."""
