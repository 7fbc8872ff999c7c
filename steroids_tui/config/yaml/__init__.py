"""Reading YAML, and editing its text in place."""
