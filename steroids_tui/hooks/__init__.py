"""Scripts and webhooks that are set off by what happens in a project."""
