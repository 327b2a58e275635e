"""Loads and runs users' own Python, and watches what it reads and prints."""
