"""The Steroids JSON storage: `.steroids/tasks.json` and `.steroids/disputes.json`."""
