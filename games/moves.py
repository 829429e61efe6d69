"""The moves of the games, by their action numbers."""

STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURE = range(6)
MOVES = ("stand", "hit", "double", "split", "surrender", "insure")
STICK, TWIST = STAND, HIT
"""Twenty-One's words for the same two moves."""
DEALER_STANDS = 17
"""The total on which Blackjack's dealer stands. The documented rule for both games sticks there too."""
