"""Layer 3: what users call."""
