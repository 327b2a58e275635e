"""The records that every other package passes around."""
