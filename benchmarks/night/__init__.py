"""A night's run: real runners, git and checks, with agents that misbehave, a person, and `kill -9`."""
