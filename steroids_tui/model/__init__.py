"""Tasks, changes and the rules between them. Nothing here reads or writes a file."""
