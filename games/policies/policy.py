"""The one type of policy: a batch of observations in, action probabilities out."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...core.compiled import Array, read_only
from ...core.errors import InputError
from ..game import Game
from ..moves import TWIST
from ..protocols import Multiplayer
from ..states import UNKNOWN, Lookup, States, lookup
from .checking import BadAnswer, checked_probabilities
from .estimates import Estimates, by_state
from .reading import Described

Batch = Callable[[Array], Any]


@lru_cache(maxsize=8)
def legal_in(game: Game, states: States) -> Array:
    return read_only(np.concatenate([game.masks(batch) for batch in states.batches()]))


@lru_cache(maxsize=8)
def _states_in_play(game: Game, states: States, ignores: frozenset[str]) -> tuple[States, Array]:
    rows = np.flatnonzero(legal_in(game, states)[:, TWIST])
    return States(states.observations[rows], states.fields, ignores), np.append(rows, UNKNOWN)


def numbers_of_like_states(game: Game, states: States, ignores: frozenset[str], observations: Array) -> Array:
    """Each observation's number, or else that of a state which differs from it only in `ignores`, or else UNKNOWN."""
    numbers = states.numbers(observations)
    if (unlisted := numbers == UNKNOWN).any():
        alike, rows = _states_in_play(game, states, ignores)
        numbers[unlisted] = rows[alike.numbers(observations[unlisted])]
    return numbers


def as_played(probabilities: Array, masks: Array) -> Array:
    """Probabilities with the weight on illegal moves given to action 0, as an environment plays them."""
    played = probabilities * masks
    played[:, 0] += np.einsum("ij,ij->i", probabilities, ~masks)
    return np.asarray(played)


def softmax(logits: Array) -> Array:
    """Of each row. Each needs a finite logit."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def refusal(name: str, game: Game, observation: Array, answer: BadAnswer) -> InputError:
    where = f"{observation.tolist()} ({game.describe(observation)})"
    return InputError(f"{name} {answer.problem} at the observation {where}{answer.advice}")


@dataclass(frozen=True)
class PolicyTable:
    """A policy written out for every state."""

    states: States
    probabilities: Array
    played: Array
    known: Array
    """Whether the policy has an answer of its own in each state. The documented rule plays the rest."""

    @cached_property
    def lookup(self) -> Lookup:
        return lookup(self.states, self.played)

    def played_at(self, observations: Array) -> Array:
        return np.asarray(self.played[self.states.numbers(observations)])


class Policy(Described):
    """A policy without memory: a function from a batch of observations to action probabilities.

    A policy follows its function, so its score changes if the function does. `snapshot` freezes it.
    `as_policy` makes a policy from most things that you have, and this constructor is seldom needed.

    Parameters
    ----------
    game
        The game that the policy plays, such as `env.unwrapped.game`.
    function
        Maps a batch of observations to a batch of actions, or of action probabilities.
    name
        The policy's name in results.
    ignores
        The fields that `function` never reads. The policy can then be tabulated over fewer states.
    knows
        Maps a batch of observations to whether the policy has an action for each. The documented rule plays the rest.
    notes
        Remarks to show with the policy's results.

    Examples
    --------
    >>> game = twentyone.as_policy("dealer", "classic").game
    >>> policy = twentyone.Policy(game, lambda observations: observations[:, 0] < 15, "stick-15")
    >>> policy.act([14, 10, 0])
    1
    """

    game: Game
    """The game that the policy plays, with its rules."""
    name: str
    """The policy's name in results."""
    remake: "Callable[[Game], Policy] | None" = None
    """For a rule or a chart, a function that gives the same one under other options of the same game."""
    estimates: Estimates | None = None
    """Its Q-values or its critic, if it has either. A snapshot does not keep them."""
    preferences: Batch | None = None
    """For other rules, a fixed order of its moves: a number for each, or minus infinity for one it never makes."""
    logits: Batch | None = None
    """If it draws from a softmax over the legal moves, each action's logit, legal or not. NaN where it has none."""
    has_next_best = True
    """Whether it may make another move where other rules ban its own. A policy file of format 1 does not."""

    def __init__(
        self,
        game: Game,
        function: Batch,
        name: str = "policy",
        ignores: Iterable[str] = (),
        knows: Batch | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        super().__init__(game, name, notes)
        self.function, self.knows = function, knows
        self.ignores = frozenset(ignores)

    def __repr__(self) -> str:
        return f"<Policy {self.name!r} for {self.game.name}>"

    def __call__(self, observations: Any) -> Array:
        """Probabilities for a batch of observations, or for one."""
        observations = np.asarray(observations, np.int64)
        if observations.ndim == 1:
            return np.asarray(self(observations[None])[0])
        if self.knows is None:
            return self._ask(observations)
        known = self.knows(observations)
        if known.all():
            return self._ask(observations)
        probabilities = np.eye(len(self.game.actions))[self.game.documented_actions(observations)]
        if known.any():
            probabilities[known] = self._ask(observations[known])
        return probabilities

    def _ask(self, observations: Array) -> Array:
        try:
            return checked_probabilities(self.function(observations), len(observations), len(self.game.actions))
        except BadAnswer as answer:
            raise refusal(self.name, self.game, observations[answer.row], answer) from None

    def played(self, observations: Array) -> Array:
        """Probabilities for a batch, with any weight on illegal moves given to action 0."""
        return as_played(self(observations), self.game.masks(observations))

    def act(self, observation: Any, rng: np.random.Generator | None = None) -> int:
        """One legal action: drawn with `rng` if there is one, and otherwise the likeliest."""
        probabilities = self.played(np.asarray(observation, np.int64)[None])[0]
        return int(probabilities.argmax() if rng is None else rng.choice(len(probabilities), p=probabilities))

    def next_best(self, observations: Array) -> Array:
        """Its `preferences`, or else the order of its Q-values or of the probabilities that it samples from."""
        if self.preferences is not None:
            return np.asarray(self.preferences(observations))
        if self.estimates is not None:
            numbers = (self.estimates.behaviour or self.estimates.values)(observations)
            if numbers.ndim == 2:  # and not a critic's
                return np.where(self.game.masks(observations) & ~np.isnan(numbers), numbers, -np.inf)
        probabilities = self(observations)
        return np.where(probabilities > 0, probabilities, -np.inf)

    @property
    def fits_a_table(self) -> bool:
        return self.game.states(self.ignores) is not None

    def snapshot(self) -> "Policy":
        """The policy as it is now, for good. One that reads too many states for a table is left as it is."""
        return Snapshot(self, self.table) if self.fits_a_table else self

    @property
    def table(self) -> PolicyTable:
        """The policy as it is now, written out."""
        states = self.game.states(self.ignores)
        if states is None:
            raise InputError(f"{self.name} reads too many states of {self.game.name} to be held as a table")
        probabilities = np.concatenate([self(batch) for batch in states.batches()])
        known = np.ones(len(states), bool) if self.knows is None else self.knows(states.observations)
        legal = legal_in(self.game, states)
        if not known.all() and not known[legal.sum(axis=1) > 1].any():
            raise InputError(f"{self.name} has no move for any state of {self.game.name} under these rules")
        return PolicyTable(states, *map(read_only, (probabilities, as_played(probabilities, legal), known)))

    def as_opponent(self) -> Array:
        """Its table in the form in which compiled code and the solvers play it against the agent."""
        if not isinstance(self.game, Multiplayer):
            raise InputError(f"{self.game.name} has no opponents")
        table = self.table
        return self.game.as_opponent(table.states.observations, table.played)

    @property
    def missing_states(self) -> int:
        """How many states with a choice in them the policy has no answer for."""
        if self.knows is None:
            return 0
        states = self.game.states(self.ignores)
        if states is None:
            return 0
        observations = states.observations[legal_in(self.game, states).sum(axis=1) > 1]
        return self.count_states(observations[~self.knows(observations)])

    @property
    def missing(self) -> int:
        """Alias of `missing_states`."""
        return self.missing_states

    def count_states(self, observations: Array) -> int:
        """How many of some observations differ in the fields that it reads."""
        return len(np.unique(observations[:, [field not in self.ignores for field in self.game.fields]], axis=0))

    @property
    def read_as(self) -> str:
        """One sentence on how the policy was read, which says if it lacks actions for some states."""
        if missing := self.missing_states:
            fallback = "there the documented rule plays, which hits below 17 and otherwise stands"
            return str(self.reading.adding(f"it has no move for {missing:,} states, and {fallback}"))
        return str(self.reading)


class Snapshot(Policy):
    """A policy held as a table, which nothing can change."""

    def __init__(self, policy: Policy, table: PolicyTable) -> None:
        super().__init__(policy.game, self._look_up, policy.name, policy.ignores, self._knows, policy.notes)
        self.reading, self.remake, self._table = policy.reading, policy.remake, table
        self.preferences, self.is_documented = policy.preferences, policy.is_documented
        self.has_next_best = policy.has_next_best
        if policy.logits is not None:
            self.logits = by_state(table.states, np.concatenate([policy.logits(one) for one in table.states.batches()]))

    def _look_up(self, observations: Array) -> Array:
        return np.asarray(self._table.probabilities[self._numbers(observations)])

    def _numbers(self, observations: Array) -> Array:
        return numbers_of_like_states(self.game, self._table.states, self.ignores, observations)

    def _knows(self, observations: Array) -> Array:
        numbers = self._numbers(observations)
        return np.asarray((numbers != UNKNOWN) & self._table.known[numbers])

    def snapshot(self) -> Policy:
        return self

    @property
    def table(self) -> PolicyTable:
        return self._table


def warn_of_other_rules(policy: Policy) -> Policy:
    """For a function that returns arrays, a file or an environment, and so has no notes to show."""
    if policy.other_rules_note:
        warnings.warn(policy.other_rules_note, stacklevel=3)
    return policy


def table_policy(game: Game, states: States, answers: Array, name: str, notes: Iterable[str] = ()) -> Policy:
    """The policy that looks up an action, or probabilities, by state number."""
    answers = np.array(answers)

    def look_up(observations: Array) -> Array:
        return np.asarray(answers[states.numbers(observations)])

    def knows(observations: Array) -> Array:
        return np.asarray(states.numbers(observations) != UNKNOWN)

    return Policy(game, look_up, name, states.ignores, knows, notes)
