"""The family game Twenty-One: one round, or a match."""
