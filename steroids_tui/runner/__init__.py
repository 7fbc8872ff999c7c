"""The loop that hands tasks to a coder and a reviewer, and the means to start and stop it."""
