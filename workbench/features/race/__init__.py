"""Finding the best of many variants without filling the matrix."""
