"""Data sets of transitions, for off-policy and offline learning."""
