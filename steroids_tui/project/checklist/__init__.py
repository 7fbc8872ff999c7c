"""The Markdown checklist that is kept in step with the tasks."""
