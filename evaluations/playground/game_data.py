"""Exporting a game's MDP, chart and policies as JSON for the playground. `js/model.js` documents each entry."""

import shlex
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...agents.adapters.wrappers.stack import UserEnv
from ...agents.formats.parsing.cells import LETTERS
from ...core.errors import InputError
from ...envs.common.card_env import CardEnv
from ...envs.common.opponents import DOCUMENTED_OPPONENT
from ...games.moves import HIT
from ...games.policies.charts import axes_of
from ...games.policies.policy import Policy
from ...solvers.dynamics import dynamics_of
from ..figures.chart_diff import COLOURS
from ..reports.wording import in_words
from ..solving.mdp import Mdp
from .chart_layout import chart_layout
from .deals import deals, table_of

MOST_STATES = 60_000
_INSURE, _DECLINE = ("I", "#f6b26b"), ("N", "#d5dde5")


def _describe_states(env: CardEnv, mdp: Mdp, seen_as: list[int]) -> list[str]:
    """Describe each state in words. `seen_as[s]` is `s`, except that a natural maps to the 21 that it looks like."""
    hands = []
    for state, observation in enumerate(mdp.observations[:-1]):
        hand = env.game.describe(observation)
        if mdp.action_mask[state].sum() == 1:
            hand += ", with no choice"
        elif seen_as[state] != state:
            hand += ", a natural"
        hands.append(hand)
    return [*hands, "the end of the round"]


def _looks(env: CardEnv, first_moves: list[str]) -> dict[str, dict[str, str]]:
    """Return each move's letter and colour in the chart, by name. Declining insurance is not drawn as standing."""
    axes, looks = axes_of(env.game), {}
    for name, move in zip(env.game.actions, axes.moves, strict=True):
        letter, colour = (LETTERS[move], COLOURS[move]) if move in LETTERS else _INSURE
        letter = axes.hit_code if move == HIT else letter
        looks[name] = {"letter": letter + "".join(name.split()[1:]), "colour": colour}
    for name in first_moves:
        looks.setdefault(name, {"letter": _DECLINE[0], "colour": _DECLINE[1]})
    return looks


def _flags(env: CardEnv) -> str:
    """Return the `--rule` flags that give this environment's rules on the command line."""
    usual = env.game.from_options().options() | dict.fromkeys(env.other_players, DOCUMENTED_OPPONENT)
    rules = {name: value for name, value in (env.game.options() | env.other_players).items() if value != usual[name]}
    texts = {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else value for name, value in rules.items()
    }
    return shlex.join(word for name, text in texts.items() for word in ("--rule", f"{name}={text}"))


def game_data(env: CardEnv, title: str, policies: Mapping[str, Policy]) -> dict[str, Any]:
    """Return one game's MDP, chart and policies as JSON data. Hitting below 17 and the optimum precede `policies`."""
    game, states = env.game, env.game.states()
    if states is not None and len(states) > MOST_STATES:
        raise InputError(
            f"{game.name} has {len(states):,} states with {game.describe_options()}, and a page holds {MOST_STATES:,}: "
            "leave out or lower one of those rules"
        )
    mdp, transitions = Mdp(UserEnv(env)), dynamics_of(game, env.opponents).transitions
    seen_as = [*mdp.states_of(mdp.observations[:-1]).tolist(), len(mdp.initial_state_distrib) - 1]
    named = {"the documented rule": "dealer", "the optimum": None} | dict(policies)
    with warnings.catch_warnings(action="ignore"):  # they were given as the policies were read
        chances = {name: mdp.probabilities(policy) for name, policy in named.items()}
    notes = [f"Note: {policy.other_rules_note}" for policy in policies.values() if policy.other_rules_note]
    first_moves = [game.move_name(observation, game.actions[0]) for observation in mdp.observations]
    return {
        "name": game.name,
        "title": title,
        "caption": ". ".join([in_words(env.caption()), *notes]),
        "tableCaption": in_words(table_of(env).caption()),
        "rules": game.rules_in_words,
        "flags": _flags(env),
        "fields": game.fields,
        "observations": mdp.observations.T.tolist(),
        "hands": _describe_states(env, mdp, seen_as),
        "seenAs": seen_as,
        "actions": game.actions,
        "firstMoves": first_moves,
        "looks": _looks(env, first_moves),
        "initial": mdp.initial_state_distrib.tolist(),
        "outcomes": np.diff(transitions.first).tolist(),
        "chances": transitions.chances.tolist(),
        "nextStates": transitions.next_states.tolist(),
        "rewards": transitions.rewards.tolist(),
        "policies": [{"name": name, "chances": chances[name].ravel().tolist()} for name in named],
        "chart": chart_layout(game, mdp),
        "deals": deals(env, mdp),
    }
