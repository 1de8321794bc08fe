"""Time each feature beside what a student would otherwise use. Run with `make bench`."""
