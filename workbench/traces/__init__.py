"""Reads the traces that observability tools export, as conversations."""
