"""The place Prompts."""
