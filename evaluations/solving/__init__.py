"""`solve` and `mdp`: the solvers' results, as users see them."""
