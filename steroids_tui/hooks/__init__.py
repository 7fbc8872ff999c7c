"""The entry point of the process that runs hooks. Running programs start it by this name."""
