"""Prompt coverage: which lines of a prompt guard which cases."""
