"""Finding each kind of mistake in a map."""
