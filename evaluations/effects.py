"""What each option of a game is worth to the player."""

import warnings
from dataclasses import replace
from typing import Any

from ..core.errors import InputError
from ..envs.making import make_env
from ..envs.single import CardEnv
from ..games.blackjack.game import INSURED_UPCARDS, SURRENDERED_UPCARDS, Blackjack
from ..games.twenty_one.game import TwentyOne
from .sampling import Progress
from .solving import round_env, solve

_ALTERNATIVES: dict[str, dict[str, tuple[Any, ...]]] = {
    "blackjack": {
        "decks": (None, 1, 2, 4, 6, 8),
        "hit_soft_17": (False, True),
        "max_hands": (1, 2, 3, 4),
        "double_after_split": (False, True),
        "peek": (False, True),
        "surrender": tuple(SURRENDERED_UPCARDS),
        "insurance": tuple(INSURED_UPCARDS),
        "natural_pays": (1.0, 1.2, 1.5, 2.0),
    },
    "twenty-one": {
        "decks": (None, 1),
        "dealer_upcard": (False, True),
        "reward": ("tally", "share", "signed"),
    },
    "classic": {"sab": (False, True), "natural": (False, True)},
}


def option_effects(env: CardEnv, progress: Progress | None = None) -> list[dict[str, Any]]:
    """What changing each option, one at a time, does to the value of the best play."""
    env = round_env(env)
    game, base = env.game, solve(env).value
    changes = [(name, value) for name, values in _ALTERNATIVES[game.name].items() for value in values]
    changes = [(name, value) for name, value in changes if getattr(game, name) != value]
    effects = []
    for done, (name, value) in enumerate(changes, start=1):
        also: dict[str, Any] = {"composition": None} if name == "decks" and isinstance(game, Blackjack) else {}
        try:
            with warnings.catch_warnings(action="ignore"):
                changed = make_env(game.name, **replace(game, **{name: value}, **also).options())
        except InputError:  # a given composition may be too small for more hands
            continue
        if isinstance(game, TwentyOne) and (name != "dealer_upcard" or value):
            # Opponents who have not been shown the upcard go on playing as they did.
            changed.opponents = env.opponents if name != "dealer_upcard" else game.blind(env.opponents)
        solved = solve(changed)
        effects.append(
            {
                "option": name,
                "setting": value,
                "value": solved.value,
                "effect": solved.value - base,
                "method": solved.method,
            }
        )
        if progress:
            progress(done, len(changes))
    return effects
