"""A terminal app for supervising AI coding agents. The command line is the API; these modules are not."""

__version__ = "0.2.0"
