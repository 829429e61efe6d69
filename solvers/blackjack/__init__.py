"""The solvers of Blackjack: one round on any shoe, the textbook game, and counting."""
