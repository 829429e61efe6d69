"""Rendering a game as text, as pixels or in a window."""
