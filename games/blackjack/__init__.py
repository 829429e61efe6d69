"""Casino Blackjack: one round, or a whole shoe."""
