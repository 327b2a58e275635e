"""Layer 1: pure functions over graded cells."""
