"""A vector of Twenty-One tables at which the caller plays every seat."""

from typing import Any, cast

import numpy as np

from ...core.compiled import Array, for_episode, inlined
from ...core.python_fallback import jit_or_python
from ...games.action_sets import contains
from ...games.shoe import shuffle
from ...games.twenty_one.episode import SEAT
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import deal, score, take_turn
from ..common.card_env import OBSERVATION_DTYPE, CardEnv
from ..common.every_seat import EverySeat
from ..common.kernels import ENVS_IN_PYTHON, FALLBACK_ACTION, write_observation
from .card_engine import CardEngine
from .vector_env import CardVectorEnv, Seeds


@inlined
def step_in_turn(
    episode: Any, tables: Array, rules: Array, actions: Array, masks: Array, outputs: tuple[Array, Array, Array, Array]
) -> None:
    """Play each table's action for the seat in turn. Where that ends the round, pay every seat and deal again.

    `outputs` receives the observations, rewards, terminations and illegal-action flags. The rewards start as zeros.
    """
    observations, rewards, terminated, illegal = outputs
    for index in range(len(tables)):
        table = tables[index]
        illegal[index] = not contains(table.legal, actions[index])
        take_turn(table, rules[0], FALLBACK_ACTION if illegal[index] else actions[index])
        terminated[index] = table.settled
        if table.settled:
            for seat in range(rules[0].players):
                rewards[index, seat] = score(rules[0].reward, table.won[seat], table.winners)
            shuffle(table.shoe)
            deal(table, rules[0])
        table.seat = table.turn % rules[0].players  # after a natural nobody has a turn, and seat 0 has the forced step
        table.legal = episode.legal_actions(table, rules[0])
        write_observation(episode, table, rules[0], observations[index], masks[index])


class SelfPlayVector(EverySeat):
    """Tables of Twenty-One at which the caller plays every seat, as `multiagent.make_vec` returns them.

    Its spaces, `num_envs`, `reset` and `step` are named as in a Gymnasium vector. It is no `VectorEnv`, since
    Gymnasium's wrappers expect one reward for each table.

    Examples
    --------
    >>> envs = twentyone.envs.multiagent.make_vec("twenty-one", 1)
    >>> observations, info = envs.reset(options={"cards": "10 10 9 8"})
    >>> envs.game.describe(observations[0])
    'hard 19, 2 cards, seat 0'
    """

    game: TwentyOne
    """The single-agent game whose observations and actions each seat has."""
    observes_dicts = False
    state_attributes = ("_vector",)

    def __init__(self, first_seat: CardEnv, num_envs: int, independent_seeds: bool) -> None:
        # Nobody plays before seat 0, so that seat's single-agent vector can seed and deal the tables.
        self._vector = vector = CardVectorEnv(first_seat, num_envs, independent_seeds=independent_seeds)
        self.game, self.num_envs = cast(TwentyOne, first_seat.game).any_seat, vector.num_envs
        self.single_observation_space, self.observation_space = first_seat.observation_space, vector.observation_space
        self.single_action_space, self.action_space = first_seat.action_space, vector.action_space

    def __repr__(self) -> str:
        return f"<SelfPlayVector of {self.num_envs} tables: {self.game.table_in_words}>"

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Array]]:
        """Deal a round at every table.

        Parameters
        ----------
        seed
            Table `i` is seeded with `seed + i`, or with item `i` of a list. Without a seed, the tables deal on.
        options
            `"cards"` stacks every deck, and `"hand"` and `"upcard"` give seat 0 a start. With `"reset_mask"`, a bool
            for each table, only those tables are dealt.

        Returns
        -------
        tuple
            The observations and `info`, as from `step`.
        """
        observations, _ = self._vector.reset(seed=seed, options=options)
        return observations, self._info(observations, np.zeros(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Array]]:
        """Play one action at each table, for the seat in turn. A table whose round ends is dealt again at once.

        Parameters
        ----------
        actions
            For each table, 0 to stick or 1 to twist.

        Returns
        -------
        observations
            For each table, what the seat now in turn sees. Where `terminated` is true, that is in the next round.
        rewards
            An array of tables by seats. A row is zeros unless that table's round has just ended.
        terminated, truncated
            Whether each table's round has just ended, and whether it was cut short, which it never is.
        info
            For each table, the `seat` now in turn, its `action_mask`, and whether the step had an `illegal_action`.
        """
        engine, numbers = cast(CardEngine, self._vector.engine), self._vector.action_numbers(actions)
        engine.check(numbers)
        observations = np.empty((self.num_envs, len(self.game.fields)), OBSERVATION_DTYPE)
        rewards = np.zeros((self.num_envs, self.game.players))
        terminated, truncated, illegal = np.zeros((3, self.num_envs), bool)
        kernel = jit_or_python(for_episode(step_in_turn, self.game.episode), self.num_envs <= ENVS_IN_PYTHON)
        kernel(engine.tables, engine.env.rules, numbers, engine.masks, (observations, rewards, terminated, illegal))
        return observations, rewards, terminated, truncated, self._info(observations, illegal)

    def _info(self, observations: Array, illegal: Array) -> dict[str, Array]:
        seats, masks = observations[:, SEAT].astype(np.int64), self._vector.engine.masks.copy()
        return {"seat": seats, "action_mask": masks, "illegal_action": illegal}

    def action_masks(self) -> Array:
        """Return which actions are legal for the seat in turn, as a row of bools for each table."""
        return self._vector.action_masks()

    def close(self) -> None:
        self._vector.close()
