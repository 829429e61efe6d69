"""Training runs, run folders, sweeps and self-play."""
