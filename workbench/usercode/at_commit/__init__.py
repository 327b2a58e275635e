"""Runs the user's Python as it was at a git commit, in a process that sees only that commit."""
