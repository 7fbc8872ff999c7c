"""The front end for agents: the project as tools of the Model Context Protocol."""
