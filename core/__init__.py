"""Errors, files, compiling and its cache, and random streams. No module here knows about cards."""
