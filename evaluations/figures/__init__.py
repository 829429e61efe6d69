"""Matplotlib figures: strategy charts, value functions and learning curves."""
