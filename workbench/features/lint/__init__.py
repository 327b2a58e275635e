"""What makes a suite a weak test."""
