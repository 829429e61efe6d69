"""Rounds for the playground's card table: dealt by the game itself, and played out for every choice of moves."""

from contextlib import suppress
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...envs.common.card_env import CardEnv
from ...games.protocols import AdaptsObservations
from ...games.scene import Hand, card_text
from ..solving.mdp import Mdp

MOST_DEALS, MOST_POSITIONS = 500, 10_000
Position = dict[str, Any]
"""The table at one point in a round, with all that can follow. `js/model.js` documents each entry."""


class _PageIsFull(Exception):
    """There is no room for another position."""


class _Explorer:
    """Deals rounds of an environment, and tries every legal action at every decision."""

    def __init__(self, env: CardEnv) -> None:
        self.env, self.room = env, MOST_POSITIONS
        self.decisions: list[tuple[Position, Any]] = []
        """Each position at which the player chooses, with its observation."""

    def deal(self, seed: int) -> Position:
        observation, info = self.env.reset(seed=seed)
        return self._decision(observation, info["action_mask"], 0.0)

    def _decision(self, observation: Any, mask: Array, won: float) -> Position:
        """Return the position at which the player next chooses. A move that is the only one is made for them."""
        if mask.sum() == 1:
            return self._after(0, won)
        position: Position = self._shown() | {"after": {}}
        table = self.env.tables.copy()
        if hasattr(self.env, "state"):  # the observation does not always tell it, as with the textbook's natural
            position["state"] = self.env.state
        self.decisions.append((position, observation))
        for action in np.flatnonzero(mask).tolist():
            self.env.attach(table.copy(), mask.copy(), started=True)
            position["after"][action] = self._after(action, won)
        return position

    def _after(self, action: int, won: float) -> Position:
        observation, reward, terminated, _, info = self.env.step(action)
        if terminated:
            return self._shown() | {"outcome": info["outcome"], "won": won + reward}
        return self._decision(observation, info["action_mask"], won + reward)

    def _shown(self) -> Position:
        if not self.room:
            raise _PageIsFull
        self.room -= 1
        places = self.env.game.scene(self.env.tables[0]).places
        return {"places": [[one.name.replace("deals", "dealer"), list(map(_hand_data, one.hands))] for one in places]}


def _hand_data(hand: Hand) -> list[Any]:
    return [list(map(card_text, hand.cards)), hand.caption, bool(hand.active)]


def table_of(env: CardEnv) -> CardEnv:
    """Return the game to deal. Only with the ledger are all bets settled against the dealer's hand that is shown."""
    return env if env.game.other_form is None else env.with_option("ledger", True)


def deals(env: CardEnv, mdp: Mdp) -> list[Position]:
    """Return the first position of each round that the seeds 0, 1, 2 and so on deal, for as many as the page holds."""
    table = table_of(env)
    explorer, rounds = _Explorer(table), []
    with suppress(_PageIsFull):
        for seed in range(MOST_DEALS):
            rounds.append(explorer.deal(seed))
    seen = table.game.columns(np.array([observation for _, observation in explorer.decisions]))
    if isinstance(table.game, AdaptsObservations):
        seen = table.game.observation_adapters(env.game)[0].change(seen)
    for (position, _), state in zip(explorer.decisions, mdp.states_of(env.game.rows(**seen)).tolist(), strict=True):
        position.setdefault("state", state)
    return rounds
