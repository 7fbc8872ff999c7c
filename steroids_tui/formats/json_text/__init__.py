"""JSON edited as text, so that every byte outside an edited value stays as its author wrote it."""
