"""The layouts of a saved Q-table."""
