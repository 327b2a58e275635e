"""A run and what is read from it."""
