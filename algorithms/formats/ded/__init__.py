"""MultiGen Creator's Digital Elevation Data: whole metres on posts of latitude and longitude. See docs/ded.md."""
