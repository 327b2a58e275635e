"""The HTML report, made by running a notebook."""
