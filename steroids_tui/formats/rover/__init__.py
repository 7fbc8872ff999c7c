"""The task folders that Rover keeps."""
