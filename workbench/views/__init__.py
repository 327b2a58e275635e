"""Layer 2: results as HTML, text and charts."""
