"""People's ratings, and how far they agree."""
