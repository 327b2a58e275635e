"""Small helpers that know nothing of suites, cases or models."""
