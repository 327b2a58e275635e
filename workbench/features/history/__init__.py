"""Past runs, prompt versions and alerts."""
