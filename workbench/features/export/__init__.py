"""Exporting a variant as JSON, for `workbench.runtime` to render in an application."""
