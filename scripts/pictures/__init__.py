"""Takes the manual's pictures from the real product. Run it as `python -m scripts.pictures`."""
