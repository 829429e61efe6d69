"""Saved Q-tables: `columns` and `rows` read a grid, `json_keys` reads nested JSON, and `records` makes a dict."""
