"""A suite: reading it from its keys, editing it, and saving it."""
