"""The one type of policy: a batch of observations in, action probabilities out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ..games.blackjack.table import DEALER_STANDS
from ..games.compiled import Array
from ..games.errors import InputError
from ..games.game import TOTAL, TWIST, Game
from ..games.states import Lookup, States, lookup

Batch = Callable[[Array], Any]
_SLACK = 1e-5
"""How far from 1 probabilities may sum. Single precision needs some room."""


def hit_where(game: Game, observations: Array, hits: Array) -> Array:
    """Actions that hit where `hits` says and the rules allow, and otherwise stand."""
    return np.asarray(hits & game.masks(observations)[:, TWIST], np.int64)


def documented_actions(game: Game, observations: Array) -> Array:
    return hit_where(game, observations, observations[:, TOTAL] < DEALER_STANDS)


@lru_cache(maxsize=8)
def legal_in(game: Game, states: States) -> Array:
    return np.concatenate([game.masks(batch) for batch in states.batches()])


def as_played(probabilities: Array, masks: Array) -> Array:
    """Probabilities with the weight on illegal moves given to action 0, as an environment plays them."""
    played = probabilities * masks
    played[:, 0] += np.einsum("ij,ij->i", probabilities, ~masks)
    return np.asarray(played)


@dataclass(frozen=True)
class Table:
    """A policy written out for every state."""

    states: States
    probabilities: Array
    played: Array

    @cached_property
    def lookup(self) -> Lookup:
        return lookup(self.states, self.played)


class Policy:
    """A way to play `game`.

    `function` maps a batch of observations to a batch of actions, or of probabilities. `ignores` names
    fields that it never reads, which lets it be tabulated over fewer states. `knows` says which of a
    batch of observations it has an answer for; the documented rule plays the rest.
    """

    is_slow = False
    """Whether each answer takes milliseconds, so that a simulation should be short unless told otherwise."""
    simpler: "Policy | None" = None
    """The policy for a smaller game, if this one only passes its answers on."""

    def __init__(
        self,
        game: Game,
        function: Batch,
        name: str = "policy",
        ignores: Iterable[str] = (),
        knows: Batch | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self.game, self.function, self.name, self.knows = game, function, name, knows
        self.ignores = frozenset(ignores)
        self.notes = list(notes)

    def __repr__(self) -> str:
        return f"<Policy {self.name!r} for {self.game.name}>"

    def __call__(self, observations: Any) -> Array:
        """Probabilities for a batch of observations, or for one."""
        observations = np.asarray(observations, np.int64)
        if observations.ndim == 1:
            return np.asarray(self(observations[None])[0])
        if self.knows is None:
            return self._checked(observations, self.function(observations))
        known = self.knows(observations)
        probabilities = np.eye(len(self.game.actions))[documented_actions(self.game, observations)]
        if known.any():
            probabilities[known] = self._checked(observations[known], self.function(observations[known]))
        return probabilities

    def played(self, observations: Array) -> Array:
        return as_played(self(observations), self.game.masks(observations))

    def act(self, observation: Any, rng: np.random.Generator | None = None) -> int:
        """One legal action: drawn with `rng` if there is one, and otherwise the likeliest."""
        probabilities = self.played(np.asarray(observation, np.int64)[None])[0]
        return int(probabilities.argmax() if rng is None else rng.choice(len(probabilities), p=probabilities))

    @property
    def fits_a_table(self) -> bool:
        return self.game.states(self.ignores) is not None

    @cached_property
    def table(self) -> Table:
        states = self.game.states(self.ignores)
        if states is None:
            raise InputError(f"{self.name} reads too many states of {self.game.name} to be held as a table")
        probabilities = np.concatenate([self(batch) for batch in states.batches()])
        return Table(states, probabilities, as_played(probabilities, legal_in(self.game, states)))

    @cached_property
    def missing(self) -> int:
        """How many states with a choice in them the policy has no answer for."""
        if self.knows is None or not self.fits_a_table:
            return 0
        states = self.table.states
        observations = states.observations[legal_in(self.game, states).sum(axis=1) > 1]
        unknown = observations[~self.knows(observations)]
        return len(np.unique(unknown[:, [field not in self.ignores for field in states.fields]], axis=0))

    def refuse(self, observation: Array, problem: str) -> InputError:
        where = f"{observation.tolist()} ({self.game.describe(observation)})"
        return InputError(f"{self.name} {problem} at the observation {where}")

    def _checked(self, observations: Array, answer: Any) -> Array:
        count, actions = len(observations), len(self.game.actions)
        try:
            answer = np.asarray(answer, float)
        except (TypeError, ValueError):
            raise self.refuse(observations[0], "returned neither actions nor probabilities") from None

        def refuse_first(wrong: Array, problem: str) -> None:
            for row in np.flatnonzero(wrong)[:1]:
                raise self.refuse(observations[row], f"returned {answer[row].tolist()}, {problem},")

        if answer.shape in ((count,), (count, 1)):
            answer = answer.reshape(count)
            refuse_first(np.isnan(answer), "which is NaN")
            refuse_first(~np.isin(answer, range(actions)), f"which is not an action from 0 to {actions - 1}")
            return np.asarray(np.eye(actions)[answer.astype(int)])
        if answer.shape != (count, actions):
            wanted = f"({count},) for actions or ({count}, {actions}) for probabilities"
            raise self.refuse(observations[0], f"returned the shape {answer.shape}, not {wanted}, starting")
        sums = np.einsum("ij->i", answer)
        refuse_first(np.isnan(sums), "which has a NaN")
        if answer.min(initial=0) < 0:
            refuse_first((answer < 0).any(axis=1), "which has a negative probability")
        refuse_first(np.abs(sums - 1) > _SLACK, "probabilities that do not sum to 1")
        return np.asarray(answer / sums[:, None])


def table_policy(game: Game, states: States, answers: Array, name: str, notes: Iterable[str] = ()) -> Policy:
    """The policy that looks up an action, or probabilities, by state number."""
    knows = None if states is game.states(states.ignores) else lambda batch: states.numbers(batch) >= 0
    return Policy(game, lambda batch: answers[states.numbers(batch)], name, states.ignores, knows, notes)
