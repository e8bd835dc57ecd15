"""Pages in HTML and SVG."""
