"""Turns a prompt template and a case into the messages that are sent."""
