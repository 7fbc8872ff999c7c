"""The open project as the screen has it: the session, the store, changes and jobs."""
