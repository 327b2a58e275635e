"""Sends on the model calls that an app's own code makes, and reads their answers."""
