"""The Markdown checklist: reading one, writing one, and keeping one in step."""
