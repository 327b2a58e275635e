"""Scripted answers for the guides that need a hosted model."""
