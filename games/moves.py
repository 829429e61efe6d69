"""The moves of the games, by their action numbers."""

STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURE = range(6)
MOVES = ("stand", "hit", "double", "split", "surrender", "insure")
STICK, TWIST = STAND, HIT
"""Twenty-One's words for stand and hit."""
DEALER_STANDS = 17
"""The total on which Blackjack's dealer stands. The default policy of both games sticks there too."""
