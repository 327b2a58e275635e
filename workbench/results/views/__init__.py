"""A run as text, HTML and charts."""
