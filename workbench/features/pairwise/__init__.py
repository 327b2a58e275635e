"""A judge picks between two outputs."""
