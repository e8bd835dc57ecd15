"""Tests, the benchmark and the scripts behind the Makefile. None of this ships."""
