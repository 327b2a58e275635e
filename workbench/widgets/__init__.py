"""Layer 4: the live workbench."""
