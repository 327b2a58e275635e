"""The widgets, for JupyterLab."""
