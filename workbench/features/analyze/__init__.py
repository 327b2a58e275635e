"""Failure modes: reading outputs, grouping the failures, and a judge for each group."""
