"""What a run, or a month in production, will cost."""
