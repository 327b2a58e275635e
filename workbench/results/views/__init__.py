"""A run as text, HTML, charts and DataFrames."""
