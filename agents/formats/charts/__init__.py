"""The layouts of a strategy chart."""
