"""Using a policy under other rules than it was made for."""

from functools import partial

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ..game import Game, StandIn
from ..states import UNKNOWN
from .policy import Policy


def fit(policy: Policy, game: Game) -> Policy:
    """The same policy in `game`, matching fields and actions by name, or an error that says what differs.

    A rule or a chart chooses among the moves that are legal in `game`, and so does any policy that has a next best
    move. A hit-or-stick policy declines insurance, a policy for one round makes the smallest bet, and no policy is
    shown what it never saw.
    """
    source = policy.game
    if source == game:
        return policy
    if source.name not in (game.name, *game.simpler_games):
        raise InputError(f"{policy.name} is a policy for {source.name}, not for {game.name}")
    reading = policy.reading
    if made_for := _other_options(source, game):
        reading = reading.adding(f"it was made for {made_for}")
    rules = game if game.name == source.name else game.round
    fitted = policy.remake(rules) if policy.remake and rules.name == source.name else policy
    if fitted.game != game:
        translation = _Translation(fitted, game)
        reading, fitted = reading.adding(*translation.clauses()), translation.as_policy()
    return fitted.labelled(policy.name, reading)


def _other_options(source: Game, game: Game) -> str:
    here = game.options()
    return ", ".join(f"{key}={value}" for key, value in source.options().items() if here.get(key, value) != value)


class _Translation:
    """From the observations of `game` to those that `policy` knows, and from its moves back."""

    def __init__(self, policy: Policy, game: Game) -> None:
        self.policy, self.source, self.game = policy, policy.game, game
        self.next_best = policy.next_best if self.source.round.name == game.round.name else None
        self.read = [field for field in self.source.fields if field not in policy.ignores | self.source.unseen]
        names = (game.actions[0], *self.source.actions[1:])  # action 0 is the same move under any name
        self.actions = np.array([[name == own for own in game.actions] for name in names], float)
        """By the policy's action, which of the game's it is, if any."""
        self.stand_ins = [StandIn()]
        # A policy with no next best, such as a file of format 1, is played just as it stands if it fits at all.
        if self.source.round.name == game.round.name and (self.next_best or self._misfits(frozenset())):
            self.stand_ins = game.round.stand_ins(self.source.round)
        if problems := self._misfits(self.stand_ins[0].fields):
            made_for = _other_options(self.source, game)
            raise InputError(
                f"{policy.name} was made for {made_for} and does not fit these rules: {'; '.join(problems)}"
            )

    def _misfits(self, mended: frozenset[str]) -> list[str]:
        source, game, problems = self.source, self.game, []
        for field, size in source.sizes.items():
            if field not in self.policy.ignores | mended and game.sizes.get(field) != size:
                here = f"{game.sizes[field]} here" if field in game.sizes else "is absent here"
                problems.append(f"{field} has {size} values there and {here}")
        if not source.ledger <= self.policy.ignores:
            problems += [f"{field} is new here" for field in sorted(game.ledger - source.ledger - mended)]
        if self.next_best is None:
            problems += [f"there is no action {name!r} here" for name in source.actions[1:] if name not in game.actions]
        return problems

    def clauses(self) -> list[str]:
        hidden = self.source.unseen - self.game.unseen
        if self.source.round.name == self.game.round.name:
            hidden |= set(self.game.round.fields) - set(self.source.fields)
        clauses = [stand_in.how for stand_in in self.stand_ins]
        if hidden:
            clauses.insert(0, f"it never saw {', '.join(sorted(hidden))}, so that is hidden from it")
        if self.next_best and len(self.source.actions) > 2 and self.source.round != self.game.round:
            clauses.append("where its move is not allowed here, it takes its next best")
        return clauses

    def _shown(self, observations: Array, fields: list[str]) -> Array:
        """The first stand-in for each observation that is a state of the policy's game."""
        states, seen = self.source.states(self.policy.ignores), self.game.columns(observations)
        shown = np.zeros((len(observations), len(self.source.fields)), np.int64)
        waiting = np.ones(len(observations), bool)
        for stand_in in self.stand_ins:
            changed = stand_in.change({field: column[waiting] for field, column in seen.items()})
            kept = {
                field: changed[field] for field in self.source.fields if field in changed.keys() - self.source.unseen
            }
            shown[waiting] = self.source.rows(**kept)
            if states is None or stand_in is self.stand_ins[-1]:
                break
            waiting &= states.numbers(shown) == UNKNOWN
        return np.asarray(shown * [field in fields for field in self.source.fields])

    def _asked(self, observations: Array) -> Array:
        unknown_steps = [
            self.game.fields.index(flag) for flag in self.game.step_flags if flag not in self.source.fields
        ]
        return np.asarray(~observations[:, unknown_steps].any(axis=1))

    def _probabilities(self, observations: Array) -> Array:
        probabilities, asked = np.zeros((len(observations), len(self.game.actions))), self._asked(observations)
        probabilities[~asked, 0] = 1
        if asked.any():
            own = self.policy(self._shown(observations[asked], self.read))
            probabilities[asked] = self._as_allowed(own, observations[asked]) if self.next_best else own @ self.actions
        return probabilities

    def _as_allowed(self, own: Array, observations: Array) -> Array:
        """One that plays its first legal preference does so here too. Of any other, only banned moves change."""
        assert self.next_best is not None
        shown, rows = self._shown(observations, list(self.source.fields)), np.arange(len(own))
        was_legal, is_legal = self.source.masks(shown), self.game.masks(observations) @ self.actions.T > 0
        preferences = self.next_best(shown)
        first_there, first_here = (
            np.where(legal, preferences, -np.inf).argmax(axis=1) for legal in (was_legal, is_legal)
        )
        exists = self.actions.any(axis=1)
        moved = own * ((was_legal & ~is_legal) | ~exists | (own[rows, first_there] == 1)[:, None])
        own = own - moved
        own[rows, first_here] += moved.sum(axis=1)
        return np.asarray(own @ self.actions)

    def _preferences(self, observations: Array) -> Array:
        assert self.policy.preferences is not None
        numbers, asked = np.full((len(observations), len(self.game.actions)), -np.inf), self._asked(observations)
        own, here = np.nonzero(self.actions)
        numbers[np.ix_(asked, here)] = self.policy.preferences(self._shown(observations[asked], self.read))[:, own]
        return numbers

    def _knows(self, observations: Array) -> Array:
        assert self.policy.knows is not None
        return np.asarray(~self._asked(observations) | self.policy.knows(self._shown(observations, self.read)))

    def as_policy(self) -> Policy:
        policy, game = self.policy, self.game
        ignores = set(game.fields) - set(self.read)
        if self.next_best or self.stand_ins[0].fields & set(self.read):  # any of the round's fields may then matter
            ignores -= set(game.round.fields) - game.ledger
        fitted = Policy(game, self._probabilities, policy.name, ignores, policy.knows and self._knows, policy.notes)
        fitted.is_slow, fitted.is_documented = policy.is_slow, policy.is_documented
        fitted.preferences = policy.preferences and self._preferences
        if policy.remake:
            fitted.remake = partial(fit, policy)
        return fitted
