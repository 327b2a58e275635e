"""The place Analysis."""
