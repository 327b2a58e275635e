"""Plans calls, makes them, and grades the replies."""
