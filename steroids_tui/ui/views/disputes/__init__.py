"""The Disputes view."""
