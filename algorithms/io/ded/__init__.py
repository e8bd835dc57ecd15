"""MultiGen Creator's terrain format."""
