"""`Policy` and its helpers. They live beside the games because environments, solvers and agents all use policies."""
