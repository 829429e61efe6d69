"""Errors, files, compiling and its cache, and random streams. Nothing here knows of cards."""
