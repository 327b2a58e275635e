"""Layer 4: runs a notebook through papermill, and turns it into one HTML file."""
