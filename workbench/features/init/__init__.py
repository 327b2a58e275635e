"""A first suite, and schedules that gate it."""
