"""What models and apps have in common: how one is called, and how a call can fail."""
