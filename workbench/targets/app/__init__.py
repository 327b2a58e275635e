"""The user's own app, which is a function or an HTTP service."""
