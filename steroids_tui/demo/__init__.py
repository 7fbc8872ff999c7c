"""A made-up web shop to look around in. Its text is in `content/`; the modules here only build it."""
