"""Errors, files, compiling and its cache, and random number generators. No module here knows about cards."""
