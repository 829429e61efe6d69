"""The solvers of Twenty-One: best responses and equilibria."""
