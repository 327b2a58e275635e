"""Results as DataFrames. pandas is imported only when one is asked for."""
