"""Layer 0: the records that every other layer passes around."""
