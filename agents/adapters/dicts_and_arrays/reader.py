"""Reading a dict or an array, from Python or from a file, as a policy."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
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
from .. import misreading
from ..agent import Agent
from ..callables.value_estimates import logits_of, q_estimates, remapped_by
from ..input_output_hints import OBSERVATION, STATE, Hints
from ..outputs import GIVES, HIT_OR_STICK, absent_as_zero, are_probabilities, as_numbers, as_probabilities
from ..policies import AgentPolicy
from ..sample_observations import probes_of
from ..save_restore import Backup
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

    def __init__(self, table: FlatTable, game: Game, gives: str | None, find: Callable[[AgentInputs], Array]) -> None:
        super().__init__(None, table.name, game)
        self.find, self.names_moves, self.answers = find, table.names_moves, table.answers
        self.gives = gives or _infer_gives(table)
        if self.gives == Q_VALUES and self.answers.ndim == 1:
            advice = 'give a value for each action, or say gives="action" if those numbers are moves'
            raise InputError(f"{table.name} has one number for each state, so it holds no Q-values: {advice}")
        if self.gives == PROBABILITIES and self.answers.ndim == 2:
            # Rounded rows are rescaled to sum to 1. Rows that are far off are left, to be refused if they are needed.
            rows = absent_as_zero(self.answers)
            self.answers = rows / np.where(are_probabilities(rows, _ROUNDING), rows.sum(axis=1), 1)[:, None]

    def knows(self, inputs: AgentInputs) -> Array:
        return np.asarray(self.find(inputs) != UNKNOWN)

    def answer(self, inputs: AgentInputs) -> Array:
        masks = self.game.masks(inputs.observations) if self.names_moves else inputs.batch().mask
        return as_probabilities(self.answers[self.find(inputs)], str(self.gives), masks)

    def q_values(self, inputs: AgentInputs) -> Array:
        rows = self.find(inputs)
        return np.where(rows[:, None] == UNKNOWN, np.nan, self.answers[rows])


def read_table(table: Any, name: str, env: UserEnv, hints: Hints, evidence: str = "") -> Policy:
    """Return the policy of a dict, an array or a DataFrame. Later changes to the table do not change the policy.

    `evidence` is a phrase that tells the user where `hints` came from, if the user did not give them.
    """
    if is_labelled(table):
        table, fields = labelled_table(name, table, env.game)
        if fields and not hints.fields and not hints.words:
            hints, evidence = hints.over(fields, None), "its labels say so"
    if not isinstance(table, Mapping):
        table = _numeric_array(name, table)
    policy = _by_fields_or_wrappers(table, name, env, hints, evidence)
    probes, found = probes_of(env.game), [misreading.about_enums([table], env.game.actions)]
    with suppress(NotTabular):  # only real play can tell what the wrappers return
        found += [misreading.about_one_move(policy, probes, policy(probes)), misreading.about_blank_rows(policy)]
        if policy.estimates is not None:
            found.append(misreading.about_large_values(policy, probes, policy.estimates.values(probes)))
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
    if by_wrappers is None:
        return by_fields
    return by_wrappers if OBSERVATION in hints.words else max(by_wrappers, by_fields, key=_count_known)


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
    agent = TableAgent(flat_table, game, hints.gives, lambda inputs: rows[states.numbers(inputs.observations)])
    answers = flat_table.answers[keys.rows]
    if answers.ndim == 1:
        agent.only_hits_or_sticks = set(keys.fields) <= set(FIRST_FIELDS) and not (answers >= HIT_OR_STICK).any()
    else:
        agent.only_hits_or_sticks = answers.shape[1] == HIT_OR_STICK < len(game.actions)
    goes_through = not env.passes_actions_on and not (flat_table.names_moves and env.renumbers_actions)
    policy = _policy_of(agent, env if goes_through else None, f"({', '.join(keys.fields)})", unread)
    policy.reading = policy.reading.doubting(*keys.doubts).adding(
        "takes= says so" if hints.fields and not evidence else evidence,
        *keys.evidence,
        "a soft hand is played by its total" if "usable_ace" in unread else "",
        _about_untried_actions(agent),
        agent.about_other_moves(),
        *env.evidence(goes_through),
    )
    return policy


def _by_wrapped_observations(table: Any, name: str, env: UserEnv, hints: Hints) -> Policy | None:
    """Return the policy of a table keyed by the observations that the user's wrappers return, or None."""
    if not env.wrappers:
        return None
    probes = probes_of(env.game)
    try:
        with Backup(env=env.layers), fixed_observations(env) as fixed_env:
            shown = fixed_env.inputs_for(probes).flattened()
        is_unchanged = np.array_equal(shown, probes)
    except NotTabular:  # only real play can tell what the wrappers return
        with Backup(env=env.layers), recording(env, 0) as recorder:
            shown = flat(recorder.begin().shown)[None]
        is_unchanged = shown.shape[1] == probes.shape[1]
    if is_unchanged:
        return None
    with suppress(InputError):
        flat_table = flatten(name, table, env.game, shown.shape[1], hints.legend)
        rows = {key: row for row, key in enumerate(map(tuple, flat_table.keys.tolist()))}

        def find(inputs: AgentInputs) -> Array:
            return np.array([rows.get(tuple(flat(one.shown).tolist()), UNKNOWN) for one in inputs.one_by_one()])

        if any(key in rows for key in map(tuple, shown.tolist())):
            agent = TableAgent(flat_table, env.game, hints.gives, find)
            has_more_actions = (env.action_count or 0) > HIT_OR_STICK
            agent.only_hits_or_sticks = has_more_actions and agent.answers.shape[1:] == (HIT_OR_STICK,)
            policy = _policy_of(agent, env, "the environment's observation")
            policy.reading = policy.reading.adding(_about_untried_actions(agent), *env.evidence(goes_through=True))
            return policy
    return None


def _policy_of(agent: TableAgent, env: UserEnv | None, takes: str, ignores: Iterable[str] = ()) -> Policy:
    """Return the policy of a table that plays through the wrappers of `env`, or on the game itself if that is None."""
    game = agent.game

    def choose(observations: Array) -> Array:
        return agent.choose(AgentInputs.direct(game, observations))

    def knows(observations: Array) -> Array:
        return np.asarray(~agent.is_asked(observations) | agent.knows(AgentInputs.direct(game, observations)))

    if env is None:
        policy = Policy(game, partial(agent.where_asked, choose), agent.name, ignores, knows)
    else:
        policy = AgentPolicy(agent, env, has_gaps=True)
    policy.estimates, policy.logits = q_estimates(agent, env), logits_of(agent, env)
    if agent.gives == Q_VALUES and env is not None and policy.estimates is None:
        policy.unmeasured = remapped_by(env)
    policy.reading = Reading("a table", takes, GIVES[str(agent.gives)])
    return policy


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
    """Refuse a table of state values that was given as a policy. Most of its numbers are fractions, not actions."""
    fractions = flat_table.answers[np.nan_to_num(flat_table.answers) % 1 != 0]
    if len(fractions) > flat_table.used.sum() / 2:
        raise InputError(
            f"{flat_table.name} has one number for each state, such as {fractions[0]:.3g}, which is not an action: "
            "give moves or a value for each action, "
            'or say takes="total,dealer_upcard" if the third part of its index is the action'
        )


def _about_untried_actions(agent: TableAgent) -> str:
    has_gaps = agent.gives == Q_VALUES and np.isneginf(agent.answers[:, :HIT_OR_STICK]).any()
    return "an action that has no value is never chosen" if has_gaps else ""
