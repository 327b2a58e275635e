"""Several suites at once: finding them, loading them apart, and working under one cap."""
