"""Reads conversations that users wrote or recorded, in any of the usual forms."""
