"""The parts of `sources.py`, the comparison of CNP-Flow with Gaussian sources."""
