"""File formats: policy files, run folders, and the strategy charts and Q-tables that users save."""
