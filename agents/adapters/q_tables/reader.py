"""Reading a dict or an array, from Python or from a file, as a policy."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError
from ....games.fields import FIRST_FIELDS
from ....games.game import Game
from ....games.policies.policy import Policy
from ....games.policies.reading import Reading
from ....games.states import UNKNOWN, States
from ...formats.parsing.headers import ACTION, PROBABILITIES, Q_VALUES
from ...formats.q_tables.saved_table import MOST
from .. import notes
from ..agent import Agent
from ..backup import Backup
from ..callables.value_estimates import logits_of, q_estimates
from ..hints import OBSERVATION_DTYPE, STATE, Hints
from ..outputs import GIVES, HIT_OR_STICK, absent_as_zero, are_probabilities, as_numbers, as_probabilities
from ..policies import AgentPolicy
from ..sample_observations import probes_of
from ..wrappers.probing import AgentInputs, NotTabular, fixed_observations, flat, recording
from ..wrappers.stack import UserEnv
from .keys import parse_keys
from .layouts import FlatTable, flatten
from .pandas_frames import is_labelled, labelled_table

_ROUNDING = 0.011
"""How far from 1 a row may sum and still be probabilities, which people save to two places."""


def is_table(thing: object) -> bool:
    """Return whether an object is a mapping, a list or an array, and so may be a Q-table or a tabular policy."""
    return isinstance(thing, Mapping | np.ndarray | list) or (hasattr(thing, "shape") and hasattr(thing, "__array__"))


class TableAgent(Agent):
    """An agent that looks its answers up in a table. `find` gives each observation's row, or UNKNOWN."""

    is_known_to_repeat_itself = True

    def __init__(
        self, flat_table: FlatTable, game: Game, gives: str | None, find: Callable[[AgentInputs], Array]
    ) -> None:
        super().__init__(None, flat_table.name, game)
        self.find, self.names_moves = find, flat_table.names_moves
        self.gives = gives or _infer_gives(flat_table)
        self.answers = _normalised(flat_table.answers) if self.gives == PROBABILITIES else flat_table.answers

    def knows(self, views: AgentInputs) -> Array:
        return np.asarray(self.find(views) != UNKNOWN)

    def answer(self, views: AgentInputs) -> Array:
        masks = self.game.masks(views.observations) if self.names_moves else views.batch().mask
        return as_probabilities(self.answers[self.find(views)], str(self.gives), masks)

    def q_values(self, views: AgentInputs) -> Array:
        rows = self.find(views)
        return np.where(rows[:, None] == UNKNOWN, np.nan, self.answers[rows])


def read_table(table: Any, name: str, env: UserEnv, hints: Hints, evidence: str = "") -> Policy:
    """Return the policy of a dict, an array or a DataFrame. Later changes to the table do not change the policy.

    `evidence` is a clause for `read_as`, on where `hints` came from if the user did not give them.
    """
    if is_labelled(table):
        table, fields = labelled_table(name, table, env.game)
        if fields and not hints.fields and not hints.words:
            hints, evidence = hints.over(fields, None), "its labels say so"
    if not isinstance(table, Mapping):
        table = _numeric_array(name, table)
    policy = _by_fields_or_wrappers(table, name, env, hints, evidence)
    probes, found = probes_of(env.game), [notes.about_enums([table], env.game.actions)]
    with suppress(NotTabular):  # only real play can tell what the wrappers return
        found += [notes.about_one_move(policy, probes, policy(probes)), notes.about_blank_rows(policy)]
        if policy.estimates is not None:
            found.append(notes.about_large_values(policy, probes, policy.estimates.values(probes)))
    policy.reading = policy.reading.doubting(*found)
    return policy


def _by_fields_or_wrappers(table: Any, name: str, env: UserEnv, hints: Hints, evidence: str) -> Policy:
    """Key the table by the game's fields or by the wrapped observation, whichever covers more states.

    The user's hints may settle the choice, and a tie goes to the wrapped observation.
    """
    by_wrappers = None if hints.fields or STATE in hints.words else _by_wrapped_observations(table, name, env, hints)
    try:
        by_fields = _by_fields(table, name, env, hints, evidence)
    except InputError:
        if by_wrappers is None:
            raise
        return by_wrappers
    if by_wrappers is not None and (
        OBSERVATION_DTYPE in hints.words or _count_known(by_wrappers) >= _count_known(by_fields)
    ):
        return by_wrappers
    return by_fields


def _count_known(policy: Policy) -> int:
    assert policy.knows is not None
    return int(policy.knows(probes_of(policy.game)).sum())


def _numeric_array(name: str, table: Any) -> Array:
    try:
        array = np.asarray(as_numbers(table, ()))
    except ValueError as error:
        raise InputError(f"{name} must be an array of numbers by state: {error}") from error
    if array.dtype.kind not in "biuf" or not array.ndim or not array.size:
        raise InputError(f"{name} must be an array of numbers by state, not {array.dtype} of shape {array.shape}")
    return array


def _by_fields(table: Any, name: str, env: UserEnv, hints: Hints, evidence: str) -> Policy:
    """Return the policy of a table whose keys are the game's own fields, or state numbers."""
    game = env.game
    parts = len(hints.fields) if hints.fields else 1 if STATE in hints.words else None
    flat_table = flatten(name, table, game, parts, hints.legend)
    keys = parse_keys(flat_table, env.bare, hints)
    unread = frozenset(game.fields) - set(keys.fields)
    states = States(game.rows(**dict(zip(keys.fields, keys.values.T, strict=True))), game.fields, unread)
    rows = np.append(keys.rows, UNKNOWN)  # UNKNOWN is -1, so rows[UNKNOWN] is UNKNOWN
    agent = TableAgent(flat_table, game, hints.gives, lambda views: rows[states.numbers(views.observations)])
    answers = flat_table.answers[keys.rows]
    if answers.ndim == 1:
        agent.only_hits_or_sticks = set(keys.fields) <= set(FIRST_FIELDS) and not (answers >= HIT_OR_STICK).any()
    else:
        agent.only_hits_or_sticks = answers.shape[1] == HIT_OR_STICK < len(game.actions)
    goes_through = not env.passes_actions_on and not (flat_table.names_moves and env.renumbers_actions)
    policy = AgentPolicy(agent, env, has_gaps=True) if goes_through else direct_policy(agent, unread)
    through = env if goes_through else None
    policy.estimates, policy.logits = q_estimates(agent, through), logits_of(agent, through)
    said = "takes= says so" if hints.fields and not evidence else evidence
    policy.reading = Reading("a table", f"({', '.join(keys.fields)})", GIVES[str(agent.gives)]).adding(
        said,
        *keys.evidence,
        "a soft hand is played by its total" if "usable_ace" in unread else "",
        _about_untried_actions(agent),
        agent.about_other_moves(),
        *env.evidence(goes_through),
    )
    policy.reading = policy.reading.doubting(*keys.doubts)
    return policy


def direct_policy(agent: Agent, ignores: frozenset[str]) -> Policy:
    """Return the policy of an agent that reads the game's own observations, with no wrappers between."""
    game = agent.game

    def function(observations: Array) -> Array:
        probabilities, rows = np.zeros((len(observations), len(game.actions))), agent.is_asked(observations)
        probabilities[~rows, 0] = 1
        if rows.any():
            probabilities[rows] = agent.choose(AgentInputs.direct(game, observations[rows]))
        return probabilities

    def knows(observations: Array) -> Array:
        return np.asarray(~agent.is_asked(observations) | agent.knows(AgentInputs.direct(game, observations)))

    return Policy(game, function, agent.name, ignores, knows)


def _by_wrapped_observations(table: Any, name: str, env: UserEnv, hints: Hints) -> Policy | None:
    """Return the policy of a table keyed by the observations that the user's wrappers return, or None."""
    if not env.wrappers:
        return None
    probes = probes_of(env.game)
    try:
        with Backup(env=env.layers), fixed_observations(env) as pose:
            shown = np.array([flat(view.shown) for view in pose.inputs_for(probes).one_by_one()])
        is_unchanged = np.array_equal(shown, probes)
    except NotTabular:  # only real play can tell what the wrappers return
        with Backup(env=env.layers), recording(env, 0) as deal:
            shown = flat(deal.begin().shown)[None]
        is_unchanged = shown.shape[1] == probes.shape[1]
    if is_unchanged:
        return None
    with suppress(InputError):
        flat_table = flatten(name, table, env.game, shown.shape[1], hints.legend)
        rows = {key: row for row, key in enumerate(map(tuple, flat_table.keys.tolist()))}

        def find(views: AgentInputs) -> Array:
            return np.array([rows.get(tuple(flat(view.shown).tolist()), UNKNOWN) for view in views.one_by_one()])

        if any(key in rows for key in map(tuple, shown.tolist())):
            agent = TableAgent(flat_table, env.game, hints.gives, find)
            agent.only_hits_or_sticks = (
                flat_table.answers.shape[1:] == (HIT_OR_STICK,) and (env.action_count or 0) > HIT_OR_STICK
            )
            policy = AgentPolicy(agent, env, has_gaps=True)
            policy.estimates, policy.logits = q_estimates(agent, env), logits_of(agent, env)
            policy.reading = Reading("a table", "the environment's observation", GIVES[str(agent.gives)]).adding(
                _about_untried_actions(agent), *env.evidence(goes_through=True)
            )
            return policy
    return None


def _infer_gives(flat_table: FlatTable) -> str:
    """Return whether a table holds actions, probabilities or Q-values, to judge by its numbers."""
    if flat_table.answers.ndim == 1:
        _check_not_state_values(flat_table)
        return ACTION
    rows = absent_as_zero(flat_table.answers)
    sum_to_one = are_probabilities(rows, _ROUNDING)
    if sum_to_one.all():
        return PROBABILITIES
    has_mixed_rows = (sum_to_one & (rows.max(axis=1) < 1 - _ROUNDING) & flat_table.used).any()
    if has_mixed_rows and not rows[~sum_to_one].any():
        return PROBABILITIES  # a row of zeros is padding, and is refused only if it is needed
    if has_mixed_rows and sum_to_one[flat_table.used].mean() > MOST:
        odd = tuple(int(part) for part in flat_table.keys[~sum_to_one][0])
        raise InputError(
            f"{flat_table.name} has rows that sum to 1, but not at the key {odd}: "
            'say gives="q_values" to play the highest, or mend that row if they are probabilities'
        )
    return Q_VALUES


def _check_not_state_values(flat_table: FlatTable) -> None:
    """Refuse a table whose one number for each state is mostly a fraction, and so a value and no action."""
    fractions = flat_table.answers[np.nan_to_num(flat_table.answers) % 1 != 0]
    if len(fractions) > flat_table.used.sum() / 2:
        raise InputError(
            f"{flat_table.name} has one number for each state, such as {fractions[0]:.3g}, which is not an action: "
            "give moves or a value for each action, "
            'or say takes="total,dealer_upcard" if the third part of its index is the action'
        )


def _normalised(rows: Array) -> Array:
    """Rescale rounded probabilities to sum to 1. Rows that are far off are left, to be refused if they are needed."""
    if rows.ndim != 2:
        return rows
    rows = absent_as_zero(rows)
    return np.asarray(rows / np.where(are_probabilities(rows, _ROUNDING), rows.sum(axis=1), 1)[:, None])


def _about_untried_actions(agent: TableAgent) -> str:
    has_gaps = agent.gives == Q_VALUES and np.isneginf(agent.answers[:, :HIT_OR_STICK]).any()
    return "an action that has no value is never chosen" if has_gaps else ""
