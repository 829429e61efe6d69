"""The fields with which every game's observation begins."""

from .cards import LIMIT, TEN

TOTAL, DEALER_UPCARD, USABLE_ACE = range(3)
FIRST_FIELDS = {"total": LIMIT + TEN + 1, "dealer_upcard": TEN + 1, "usable_ace": 2}
"""The names of the first three fields, each with its number of values."""
