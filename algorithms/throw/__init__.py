"""Measuring throw and juxtaposition, and reporting them."""
