"""Speed, measured on the installed program in a real terminal: `make bench`."""
