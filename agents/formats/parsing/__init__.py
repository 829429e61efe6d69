"""Parsing CSV, Excel and JSON files into grids, labels and values."""
