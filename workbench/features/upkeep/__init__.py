"""The store's size, and pruning it."""
