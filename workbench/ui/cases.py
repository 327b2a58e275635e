"""The place Cases."""
