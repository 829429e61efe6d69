"""All that the page knows of a game. `js/model.js` says what each entry is."""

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
from ..solving.mdp import Mdp
from .cells import chart_layout

MOST_STATES = 60_000
_INSURE = "I", "#f6b26b"


def _hands(env: CardEnv, mdp: Mdp, seen_as: list[int]) -> list[str]:
    hands = []
    for state, observation in enumerate(mdp.observations[:-1]):
        is_forced, is_lookalike = mdp.legal[state].sum() == 1, seen_as[state] != state
        hands.append(
            env.game.describe(observation) + (", with no choice" if is_forced else ", a natural" * is_lookalike)
        )
    return [*hands, "the end of the round"]


def _actions(env: CardEnv) -> list[dict[str, str]]:
    axes, actions = axes_of(env.game), []
    for name, move in zip(env.game.actions, axes.moves, strict=True):
        letter, colour = (LETTERS[move], COLOURS[move]) if move in LETTERS else _INSURE
        letter = axes.hit_code if move == HIT else letter
        actions.append({"name": name, "letter": letter + "".join(name.split()[1:]), "colour": colour})
    return actions


def _flags(env: CardEnv) -> str:
    usual = env.game.from_options().options() | dict.fromkeys(env.other_players, DOCUMENTED_OPPONENT)
    rules = {name: value for name, value in (env.game.options() | env.other_players).items() if value != usual[name]}
    texts = {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else value for name, value in rules.items()
    }
    return shlex.join(word for name, text in texts.items() for word in ("--rule", f"{name}={text}"))


def game_tables(env: CardEnv, title: str, policies: Mapping[str, Policy]) -> dict[str, Any]:
    game, states = env.game, env.game.states()
    if states is not None and len(states) > MOST_STATES:
        raise InputError(f"{game.name} has {len(states):,} states under these rules, and a page holds {MOST_STATES:,}")
    mdp, transitions = Mdp(UserEnv(env)), dynamics_of(game, env.opponents).transitions
    seen_as = [*mdp.states_of(mdp.observations[:-1]).tolist(), len(mdp.initial) - 1]
    named = {"the documented rule": "dealer", "the optimum": None} | dict(policies)
    with warnings.catch_warnings(action="ignore"):  # they were given as the policies were read
        chances = {name: mdp.probabilities(policy) for name, policy in named.items()}
    notes = [f"Note: {policy.other_rules_note}" for policy in policies.values() if policy.other_rules_note]
    return {
        "name": game.name,
        "title": title,
        "caption": ". ".join([f"{game.table_in_words}; {env.describe_rules()}", *notes]),
        "flags": _flags(env),
        "fields": game.fields,
        "observations": mdp.observations.T.tolist(),
        "hands": _hands(env, mdp, seen_as),
        "seenAs": seen_as,
        "actions": _actions(env),
        "firstMoves": [game.move_name(observation, game.actions[0]) for observation in mdp.observations],
        "initial": mdp.initial.tolist(),
        "outcomes": np.diff(transitions.first).tolist(),
        "chances": transitions.chances.tolist(),
        "nextStates": transitions.next_states.tolist(),
        "rewards": transitions.rewards.tolist(),
        "policies": [{"name": name, "chances": chances[name].ravel().tolist()} for name in named],
        "chart": chart_layout(game, mdp),
    }
