"""A report's plain words for a game, its rules and the unit of its values."""

import re
from collections.abc import Mapping

from ...core.errors import join_words
from ...games.game import Game

GAME_NAMES = {
    "blackjack": "Blackjack",
    "twenty-one": "Twenty-One",
    "classic": "textbook Blackjack",
    "shoe": "Blackjack from a shoe",
    "match": "a match of Twenty-One",
}
PHRASES: dict[str, str | Mapping[str, str]] = {
    "players": "",
    "decks": "",
    "composition": "counts from Aces to tens of {}",
    "card_weights": "weights from Aces to tens of {}",
    "hit_soft_17": "dealer hits soft 17",
    "max_hands": {"1": "no splits", "3": "splits up to 3 hands", "4": "splits up to 4 hands"},
    "double_after_split": "no double after a split",
    "peek": "dealer peeks for a natural",
    "surrender": {"any": "surrender against any upcard", "none": "no surrender"},
    "insurance": {"ace": "insurance only against an Ace", "none": "no insurance"},
    "natural_pays": "a natural pays {} times the bet",
    "wager_steps": "doubles and insurance in {} sizes",
    "resplit_aces": "Aces may be split again",
    "double_on": {"9-11": "double only on 9 to 11", "10-11": "double only on 10 or 11", "none": "no doubling"},
    "hit_split_aces": "split Aces may be hit",
    "ledger": "each bet paid as soon as it is decided",
    "natural": "a winning natural pays 1.5 unless Sutton and Barto's rules apply",
    "sab": "without Sutton and Barto's rule that a natural beats any other 21",
    "seat": "starting in seat {}",
    "dealer_upcard": "dealer's first card face up",
    "reward": {"share": "winners share one point", "signed": "a point lost for losing"},
    "rounds": "ending after round {}",
    "pay": "only the match is scored",
    "penetration": "{} of the shoe dealt",
    "bets": "bets of {}",
    "observe": {"composition": "the unseen cards are known", "none": "no count is given"},
    "opponents": "opponents {play}",
    "others": "the other seats {play}",
    "play": "hands are played by {}",
}
"""What to say of each option that is not at its default: one phrase, or one for each value. `{}` is the value,
and `{play}` is how the policy that it names plays. The players and the packs need no phrase, since a caption has them.
"""
_CAPTION = re.compile(r"(\S+) \((.*?)\): (.*)")
_BEFORE_AN_OPTION = re.compile(f", (?=(?:{'|'.join(PHRASES)})=)")
_SCORES = {
    "tally": "the chance of winning a {}, alone or jointly, so 0.3 is 30 wins in 100",
    "share": "the mean share of the one point that the winners of a {} divide",
    "signed": "the mean score of a {}: +1 for winning alone, 0 for winning jointly, and -1 for losing",
}
_TALLIES = {
    "tally": "the mean number of rounds won in a match, alone or jointly",
    "share": "the mean score of a match, in which the winners of each round divide one point",
    "signed": "the mean score of a match: +1 for each round won alone, 0 for one won jointly, and -1 for one lost",
}


def _phrase(setting: str) -> str:
    """Put `name=value` into words. Anything else, such as an option of a user's own game, is left as it is."""
    name, _, value = setting.partition("=")
    phrase = PHRASES.get(name, {})
    if not isinstance(phrase, str):
        return phrase.get(value, setting)
    if re.fullmatch(r"\([\d., ]+\)", value):
        value = join_words(f"{float(number):g}" for number in re.findall(r"[\d.]+", value))
    threshold = re.fullmatch(r"stick-(\d+)", value)
    return phrase.format(value, play=f"stick at {threshold[1]} or more" if threshold else f"play as {value}")


def in_words(caption: str) -> str:
    """Put an environment's `caption()` into plain words. It takes the text, since that is all that a log keeps.

    >>> in_words("blackjack (one player, 6 packs): decks=6, hit_soft_17=True")
    'Blackjack: one player, 6 packs, dealer hits soft 17'
    """
    if not (parts := _CAPTION.fullmatch(caption)):
        return caption
    name, table, rules = parts.groups()
    title = GAME_NAMES.get(name, name)
    phrases = [table, *map(_phrase, _BEFORE_AN_OPTION.split(rules))]
    return f"{title[0].upper()}{title[1:]}: {', '.join(filter(None, phrases))}"


def meaning_of_a_value(game: Game) -> str:
    """Say what the unit of a value is, which follows from the options that say how the game is paid."""
    options, unit = game.options(), game.value_unit
    if game.name not in GAME_NAMES:
        meaning = f"the mean reward of a {unit}"
    elif "reward" in options:
        meaning = (_TALLIES if options.get("pay") == "round" else _SCORES)[options["reward"]].format(unit)
    elif "bets" in options:
        bets = join_words((f"{bet:g}" for bet in options["bets"]), "or")
        meaning = f"the mean money won in a round, with a bet of {bets}. The documented rule always bets the least"
    else:
        meaning = "the mean money won in a round for a bet of 1, so -0.05 is a net loss of 5 over 100 rounds"
    return f"A value is {meaning}."
