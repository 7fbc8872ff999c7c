"""Dialogs. Each returns its answer and changes nothing itself."""
