"""Probes: the sample observations on which an agent is tried, to find what input it takes."""

from functools import cached_property

import numpy as np

from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...games.fields import FIRST_FIELDS
from ...games.game import Game
from ...games.moves import TWIST
from ...games.states import States

FEWEST_PROBES = 37
"""The fewest sample observations: more than any number of fields or actions, so that shapes are not mistaken."""
_HAND = len(FIRST_FIELDS)


def _one_for_each_hand(game: Game, observations: Array) -> Array:
    """Return the first observation of each total, upcard and usable Ace, among any in which the player may hit.

    They are repeated if there are fewer than `FEWEST_PROBES`.
    """
    playing = observations[game.masks(observations)[:, TWIST]]
    pool = playing if len(playing) else observations
    hands = np.ravel_multi_index(pool[:, :_HAND].T, tuple(FIRST_FIELDS.values()))
    firsts = np.unique(hands, return_index=True)[1]
    return np.asarray(pool[np.resize(firsts, max(len(firsts), FEWEST_PROBES))], np.int64)


def probes_of(game: Game) -> Array:
    """Return one observation of `game` for each total, upcard and usable Ace on which the player may hit."""
    return _one_for_each_hand(game, game.all_states(frozenset(game.fields[_HAND:])).observations)


class Probes:
    """Sample observations of `env`. `hands` has one for each total, upcard and usable Ace.

    If `env` has a transition model `P`, and the agent may see the whole observation, all are states of `P`.
    """

    def __init__(self, env: CardEnv, sees_everything: bool) -> None:
        self.game = env.game
        self._possible = env.state_observations[:-1] if sees_everything and env.has_model else None
        self.hands = probes_of(self.game) if self._possible is None else _one_for_each_hand(self.game, self._possible)

    @cached_property
    def with_other_details(self) -> Array:
        """A second set of sample observations, with the same hands and other values in the remaining fields.

        It shows whether an agent reads more than the total, upcard and usable Ace. If the game has too many states to
        list, the values are random.
        """
        game, rng, listed = self.game, np.random.default_rng(0), self.game.states()
        if listed is not None:
            pool = listed.observations if self._possible is None else self._possible
            return _one_for_each_hand(game, pool[rng.permutation(len(pool))])
        made_up, sizes = self.hands.copy(), list(game.sizes.values())[_HAND:]
        made_up[:, _HAND:] = rng.integers(sizes, size=(len(made_up), len(sizes)))
        return made_up

    @cached_property
    def impossible(self) -> States | None:
        """The states that the game lists but that cannot occur under these rules and opponents, if any are known."""
        if self._possible is None:
            return None
        listed = self.game.all_states()
        others = np.delete(listed.observations, listed.numbers(self._possible), axis=0)
        return States(others, listed.fields) if len(others) else None
