"""The adapter for Q-tables and tabular policies that are held in a dict, an array or a DataFrame."""
