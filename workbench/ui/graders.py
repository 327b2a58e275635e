"""The place Graders."""
