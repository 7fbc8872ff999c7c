"""How well a project is doing, and raising the alarm when it is not."""
