"""Importing a promptfoo config."""
