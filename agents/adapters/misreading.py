"""Notes that warn that an agent may have been misread, each with its remedy.

A note is printed after the agent's name. Each `about_` function returns the empty string if it has nothing to say.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from numbers import Integral
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...games.policies.policy import Policy, legal_in
from ...games.synonyms import action_named

CHANGES_ITSELF = (
    "has variables that changed while it was asked, as a counter or a log does. Scoring asks it thousands of times, "
    "and leaves them changed: if they bear on its play, as a decaying epsilon does, hold them still first"
)
DRAWS_RANDOM_NUMBERS = (
    "draws random numbers, but always gave the same answers, so it is scored as if it never explores: "
    "if it does, give a function that returns each move's probability"
)
MAY_BE_SAMPLING = (
    "may be sampling its moves, and could then be scored exactly: give the network or function that makes its "
    'logits, with gives="logits", or turn its exploration off'
)
FAILS_ELSEWHERE = (
    "fails on states that occur only from other seats or against other opponents, so it is taken to stick there: "
    "that does not change its value here, but it does change its NashConv"
)
LEGEND_IS_NOT_USED = (
    "is called for its moves, and a legend is only for charts and tables: return the game's own actions"
)
IF_THE_INPUT_IS_WRONG = (
    "which may mean that it is given another input than in your own loop: if that scales, encodes or reorders the "
    "observation, give a function that does so too"
)
_SURELY = 0.99
_FEWEST_HANDS = 20
"""The fewest distinct sample observations for which always taking one action is a sign of a misread agent."""
_ROOM_TO_OVERSHOOT = 1.25


def about_defaults(parameters: Sequence[str]) -> str:
    """Return a warning that the agent is called with its defaults for `parameters`, or "" if there are none."""
    if not parameters:
        return ""
    return (
        f"is called with the default for {', '.join(parameters)}: if your own loop passes anything else, give a "
        "function that does so too. A required parameter named action_mask is given the legal moves"
    )


def _enums_in(thing: Any) -> set[type[Enum]]:
    """Return the enum classes in a table or an answer, judging by the first entry at each level."""
    if isinstance(thing, Enum):
        return {type(thing)}
    if isinstance(thing, Mapping) and thing:
        return _enums_in(next(iter(thing.items())))
    if isinstance(thing, tuple):
        return {kind for part in thing for kind in _enums_in(part)}
    return _enums_in(thing[0]) if isinstance(thing, list) and thing else set()


def about_enums(things: Iterable[Any], actions: Sequence[str]) -> str:
    """Return a note if an enum in `things` gives an action another number than the game does."""
    for kind in {kind for thing in things for kind in _enums_in(thing)}:
        for member in kind:
            number = action_named(member.name, actions)
            if number is not None and isinstance(member.value, Integral) and number != member.value:
                by, other = ("number", "name") if isinstance(member, Integral) else ("name", "value")
                return (
                    f"has {kind.__name__}.{member.name} = {member.value}, but here {actions[number]} is action "
                    f"{number}. It is played by its {by}: if that is wrong, give each member's .{other} in its place"
                )
    return ""


def about_one_move(policy: Policy, probes: Array, probabilities: Array) -> str:
    """Return a warning if one action is taken at all the sample observations `probes`, suggesting a wrong input."""
    is_always_made = (probabilities >= _SURELY).all(axis=0)
    if not is_always_made.any() or len(np.unique(probes, axis=0)) < _FEWEST_HANDS:
        return ""
    move = policy.game.actions[is_always_made.argmax()]
    return f"makes one move, {move}, in every state of a sample that has each hand, {IF_THE_INPUT_IS_WRONG}"


def about_large_values(policy: Policy, probes: Array, q_values: Array) -> str:
    """Return a note if a legal action's Q-value is well beyond any possible return, which suggests a wrong input."""
    counted = q_values[policy.game.masks(probes) & np.isfinite(q_values)]
    most = policy.game.largest_return
    if np.abs(counted).max(initial=0) <= _ROOM_TO_OVERSHOOT * most:
        return ""
    largest = counted[np.abs(counted).argmax()]
    return (
        f"has a Q-value of {largest:.3g}, though no return here is beyond {most:g} either way, "
        f'{IF_THE_INPUT_IS_WRONG}. If they are logits, say gives="logits"'
    )


def about_blank_rows(policy: Policy) -> str:
    """Return a note if a table of Q-values or logits has states in which all legal actions have the same number."""
    read, states = policy.estimates.values if policy.estimates else policy.logits, policy.game.states(policy.ignores)
    if read is None or states is None:
        return ""
    values = states.map(read)
    counted = legal_in(policy.game, states) & np.isfinite(values)
    highest, lowest = np.where(counted, values, -np.inf).max(axis=1), np.where(counted, values, np.inf).min(axis=1)
    blank = policy.count_states(states.observations[(counted.sum(axis=1) > 1) & (highest == lowest)])
    if not blank:
        return ""
    return (
        f"has the same number for every move in {blank:,} states, as if those rows were never learned: train it "
        "there, or leave them out of a dict to have the documented rule play them"
    )
