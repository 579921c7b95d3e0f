"""The files that are read and written: a module for each format."""
