"""Layer 2: plans calls, makes them, and grades the replies."""
