"""Sweeps over algorithms, settings and seeds."""
