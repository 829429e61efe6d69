"""What each option of a game is worth to the player."""

import warnings
from typing import Any

from ...core.errors import InputError
from ...core.progress import Progress
from ...envs.common.card_env import CardEnv
from .solve import solve


def option_effects(env: CardEnv, progress: Progress | None = None) -> list[dict[str, Any]]:
    """Return the change in the value of the best play when each of the game's options is changed, one at a time."""
    env = env.round_env()
    base, now = solve(env).value, env.game.options()
    changes = [
        (name, value)
        for name, option in env.game.declared_options().items()
        for value in option.priced
        if value != now[name]
    ]
    effects = []
    for done, (name, value) in enumerate(changes, start=1):
        try:
            with warnings.catch_warnings(action="ignore"):
                changed = env.with_option(name, value)
        except InputError:  # a given composition may be too small for more hands
            continue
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
