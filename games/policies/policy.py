"""`Policy`, the type that every memoryless agent is converted to, and its tabular form."""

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
from .estimates import NO_VALUES, Estimates, Unmeasured, by_state
from .reading import Described

Batch = Callable[[Array], Any]


@lru_cache(maxsize=8)
def legal_in(game: Game, states: States) -> Array:
    """Return the mask of legal actions in every state, by state number."""
    return read_only(states.map(game.masks))


@lru_cache(maxsize=8)
def _states_in_play(game: Game, states: States, ignores: frozenset[str]) -> tuple[States, Array]:
    """Return the states that allow a hit, as `States` that disregard `ignores`, and their numbers in `states`."""
    rows = np.flatnonzero(legal_in(game, states)[:, TWIST])
    return States(states.observations[rows], states.fields, ignores), np.append(rows, UNKNOWN)


def numbers_of_like_states(game: Game, states: States, ignores: frozenset[str], observations: Array) -> Array:
    """Return each observation's state number.

    An unlisted observation gets the number of a state that allows a hit and differs from it only in `ignores`, or else
    UNKNOWN.
    """
    numbers = states.numbers(observations)
    if (unlisted := numbers == UNKNOWN).any():
        alike, rows = _states_in_play(game, states, ignores)
        numbers[unlisted] = rows[alike.numbers(observations[unlisted])]
    return numbers


def as_played(probabilities: Array, masks: Array) -> Array:
    """Move the probability of illegal actions to action 0, which an environment plays in their place."""
    played = probabilities * masks
    played[:, 0] += np.einsum("ij,ij->i", probabilities, ~masks)
    return np.asarray(played)


def softmax(logits: Array) -> Array:
    """Return the softmax of each row. Every row needs at least one finite logit."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def refusal(name: str, game: Game, observation: Array, answer: BadAnswer) -> InputError:
    """Return the error that tells a user what was wrong with a policy's output, and at which observation."""
    where = f"{observation.tolist()} ({game.describe(observation)})"
    return InputError(f"{name} {answer.problem} at the observation {where}{answer.advice}")


@dataclass(frozen=True)
class PolicyTable:
    """A tabular policy: a row of action probabilities for each state."""

    states: States
    probabilities: Array
    """The policy's own probabilities, which may favour illegal actions."""
    played: Array
    """The probabilities after those of illegal actions are moved to action 0."""
    known: Array
    """Whether the policy has an action of its own in each state. In the other states, it hits below 17."""

    @cached_property
    def lookup(self) -> Lookup:
        return lookup(self.states, self.played)

    def played_at(self, observations: Array) -> Array:
        """Return the action probabilities at a batch of observations, with any illegal action played as action 0."""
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
        Maps a batch of observations to whether the policy has an action for each. Elsewhere it hits below 17.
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
    """For a built-in policy or a chart, a function that builds the policy again for the game under other rules."""
    estimates: Estimates | None = None
    """The agent's Q-values or its critic, if it has either. A snapshot does not keep them."""
    unmeasured: Unmeasured = NO_VALUES
    """Why the agent's values cannot be read, if `estimates` is None."""
    original: "Policy | None" = None
    """The policy for the game's `other_form` whose moves this one makes, if any. A snapshot does not keep it."""
    assumed_q_values: Batch | None = None
    """Outputs that are played as Q-values but may be logits, and so are not `estimates`. A snapshot drops them."""
    preferences: Batch | None = None
    """Maps observations to a score for each action, to pick a fallback when other rules ban the first choice.

    The highest legal score is played, and -inf means never.
    """
    logits: Batch | None = None
    """For a softmax policy, a function from observations to logits, which are needed under other rules.

    It covers the illegal actions too, and gives NaN where the policy has no logit.
    """
    has_next_best = True
    """Whether the policy may take another action when other rules ban its own. False for a policy file of format 1."""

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
        """Return the policy's action probabilities, including any that it gives to illegal actions.

        Parameters
        ----------
        observations
            One observation, or a batch with an observation in each row.

        Returns
        -------
        numpy.ndarray
            A probability for each action. For a batch, there is a row for each observation.

        Examples
        --------
        >>> policy = twentyone.as_policy("dealer", "classic")
        >>> policy([[16, 10, 0], [17, 10, 0]]).tolist()
        [[0.0, 1.0], [1.0, 0.0]]
        """
        observations = np.asarray(observations, np.int64)
        if observations.ndim == 1:
            return np.asarray(self(observations[None])[0])
        known = None if self.knows is None else self.knows(observations)
        if known is None or known.all():
            return self._ask(observations)
        probabilities = np.eye(len(self.game.actions))[self.game.documented_actions(observations)]
        if known.any():
            probabilities[known] = self._ask(observations[known])
        return probabilities

    def _ask(self, observations: Array) -> Array:
        """Call `function` on a batch, and return its output as checked probabilities."""
        try:
            return checked_probabilities(self.function(observations), len(observations), len(self.game.actions))
        except BadAnswer as answer:
            raise refusal(self.name, self.game, observations[answer.row], answer) from None

    def played(self, observations: Array) -> Array:
        """Return the action probabilities as an environment plays them, with action 0 for any illegal action.

        Parameters
        ----------
        observations
            An array with an observation in each row.

        Returns
        -------
        numpy.ndarray
            A row of probabilities for each observation, in which every illegal action has 0.

        Examples
        --------
        This policy always splits, which is illegal on a hard 16 that is no pair, so it stands.

        >>> game = twentyone.as_policy("dealer", "blackjack").game
        >>> policy = twentyone.Policy(game, lambda observations: [3] * len(observations))
        >>> policy.played(game.rows(total=[16], dealer_upcard=10, two_cards=1)).tolist()
        [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0]]
        """
        return as_played(self(observations), self.game.masks(observations))

    def act(self, observation: Any, rng: np.random.Generator | None = None) -> int:
        """Choose a legal action for one observation.

        Parameters
        ----------
        observation
            An observation of the policy's game.
        rng
            A generator with which to sample the action. Without one, the likeliest action is chosen.

        Returns
        -------
        int
            The action. If the policy's own choice is illegal, this is action 0, as in an environment.

        Examples
        --------
        >>> twentyone.as_policy("dealer", "classic").act([16, 10, 0])  # hit
        1
        """
        probabilities = self.played(np.asarray(observation, np.int64)[None])[0]
        return int(probabilities.argmax() if rng is None else rng.choice(len(probabilities), p=probabilities))

    def next_best(self, observations: Array) -> Array:
        """Return a score for each action at each observation, by which to rank fallbacks. -inf means never.

        The scores are the policy's `preferences` if it has any, or else its Q-values or the probabilities that it
        samples from.
        """
        if self.preferences is not None:
            return np.asarray(self.preferences(observations))
        read = (self.estimates.behaviour or self.estimates.values) if self.estimates else self.assumed_q_values
        if read is not None:
            numbers = read(observations)
            if numbers.ndim == 2:  # Q-values, not a critic's state values
                return np.where(self.game.masks(observations) & ~np.isnan(numbers), numbers, -np.inf)
        probabilities = self(observations)
        return np.where(probabilities > 0, probabilities, -np.inf)

    @property
    def fits_a_table(self) -> bool:
        """Whether the states that the policy tells apart are few enough to list, so that it can be tabulated."""
        return self.game.states(self.ignores) is not None

    def snapshot(self) -> "Policy":
        """Freeze the policy, so that later changes to its function, such as more training, do not affect it.

        Returns
        -------
        Policy
            A tabular copy. A policy with too many states to tabulate is returned itself, and is not frozen.

        Examples
        --------
        >>> game, learned = twentyone.as_policy("dealer", "classic").game, {"stick_at": 17}
        >>> policy = twentyone.Policy(game, lambda observations: observations[:, 0] < learned["stick_at"])
        >>> frozen = policy.snapshot()
        >>> learned["stick_at"] = 12
        >>> policy.act([16, 10, 0]), frozen.act([16, 10, 0])
        (0, 1)
        """
        return Snapshot(self, self.table) if self.fits_a_table else self

    @property
    def table(self) -> PolicyTable:
        """The policy tabulated over every state. Each access calls the function again, except on a snapshot."""
        states = self.game.states(self.ignores)
        if states is None:
            raise InputError(f"{self.name} reads too many states of {self.game.name} to be held as a table")
        probabilities = states.map(self)
        known = np.ones(len(states), bool) if self.knows is None else self.knows(states.observations)
        legal = legal_in(self.game, states)
        if not known.all() and not known[legal.sum(axis=1) > 1].any():
            raise InputError(f"{self.name} has no move for any state of {self.game.name} under these rules")
        return PolicyTable(states, *map(read_only, (probabilities, as_played(probabilities, legal), known)))

    def as_opponent(self) -> Array:
        """Return the policy as the array that compiled code and the solvers read to play it as an opponent."""
        if not isinstance(self.game, Multiplayer):
            raise InputError(f"{self.game.name} has no opponents")
        table = self.table
        return self.game.as_opponent(table.states.observations, table.played)

    @property
    def missing_states(self) -> int:
        """The number of states with a choice of actions for which the policy has no action.

        In those states it hits below 17, and otherwise stands. The number is 0 if the states are too many to list.
        """
        if self.knows is None or not self.fits_a_table:
            return 0
        states = self.game.all_states(self.ignores)
        observations = states.observations[legal_in(self.game, states).sum(axis=1) > 1]
        return self.count_states(observations[~self.knows(observations)])

    @property
    def missing(self) -> int:
        """Alias of `missing_states`."""
        return self.missing_states

    def count_states(self, observations: Array) -> int:
        """Return the number of distinct observations in a batch, comparing only the fields that the policy reads."""
        return len(np.unique(observations[:, [field not in self.ignores for field in self.game.fields]], axis=0))

    @property
    def read_as(self) -> str:
        """One sentence on how the agent was interpreted: its inputs, its outputs, and any states that it lacks."""
        if missing := self.missing_states:
            fallback = "there the documented rule plays, which hits below 17 and otherwise stands"
            return str(self.reading.adding(f"it has no move for {missing:,} states, and {fallback}"))
        return str(self.reading)


class Snapshot(Policy):
    """A frozen, tabular copy of a policy."""

    def __init__(self, policy: Policy, table: PolicyTable) -> None:
        super().__init__(policy.game, self._look_up, policy.name, policy.ignores, self._knows, policy.notes)
        self.reading, self.remake, self._table = policy.reading, policy.remake, table
        self.preferences, self.is_documented = policy.preferences, policy.is_documented
        self.has_next_best = policy.has_next_best
        if policy.logits is not None:
            self.logits = by_state(table.states, table.states.map(policy.logits))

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
    """Warn if `policy` was made for other rules, and return it. Use this where a result has no notes to say so."""
    if policy.other_rules_note:
        warnings.warn(policy.other_rules_note, stacklevel=3)
    return policy


def table_policy(game: Game, states: States, answers: Array, name: str, notes: Iterable[str] = ()) -> Policy:
    """Return a tabular policy. `answers` has an action, or a row of probabilities, for each of `states`."""
    answers = np.array(answers)

    def look_up(observations: Array) -> Array:
        return np.asarray(answers[states.numbers(observations)])

    def knows(observations: Array) -> Array:
        return np.asarray(states.numbers(observations) != UNKNOWN)

    return Policy(game, look_up, name, states.ignores, knows, notes)
