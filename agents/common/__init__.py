"""What the tabular learners share: their view of the environment, and action selection."""
