"""Searching for a better prompt, which must then prove itself on the holdout."""
