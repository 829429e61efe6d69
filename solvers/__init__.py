"""Solvers, which compute values, optimal play, best responses and equilibria from the cards' probabilities."""
