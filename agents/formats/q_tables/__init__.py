"""Saved Q-tables: `columns` and `rows` read a grid, `json_keys` reads nested JSON, and `saved_table` makes a dict."""
