"""Layer 2: reads and writes suites, case tables and exports."""
