"""Heights for lines that have none: from labels, from transects and from their neighbours."""
