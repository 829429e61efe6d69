"""Games in which the caller moves for every seat, for the PettingZoo environments and the `play` command."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from types import ModuleType
from typing import Any

import numpy as np

from ...core.compiled import Array, Record, blank, for_table, inlined, record_of, with_attributes
from ...core.errors import InputError, check_whole
from ...core.python_fallback import jit_or_python
from ...games.blackjack import rules as blackjack
from ...games.blackjack import shoe_episode
from ...games.blackjack.game import Blackjack, seat_revealer
from ...games.blackjack.observations import observe_seat
from ...games.blackjack.scene import blackjack_scene
from ...games.blackjack.table import MAX_SEATS, OVER, SHOWDOWN
from ...games.game import Game
from ...games.scene import Scene
from ...games.shoe import fill
from ...games.twenty_one import match_episode as match
from ...games.twenty_one import rules as twenty_one
from ...games.twenty_one.match_game import Match
from .card_env import OBSERVATION_DTYPE
from .kernels import seed_tables, shuffle_and_stack


def _rules_for(game: Game, players: int) -> Array:
    return record_of(game.rule_values() | {"players": int(players)})


class Seats(ABC):
    """A card table at which the caller moves for every player: call `start`, then `move` until `done`.

    A round in which nobody has a decision still takes one move, of action 0.
    """

    episode: ModuleType
    """The module of compiled rules that defines this game's state record."""
    observer: Callable[..., None]
    """The kernel `observer(table, rules, player, observation)`, which writes a player's observation."""

    def __init__(self, game: Game, players: int, tables: Array) -> None:
        self.game, self.players, self.tables, self.rules = game, players, tables, _rules_for(game, players)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.tables = self.tables.view(with_attributes(self.tables.dtype))
        self.rules = _rules_for(self.game, self.players)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run `function(table, rules, *arguments)` on this table, compiled if that is ready."""
        return jit_or_python(for_table(function, "seats"))(self.tables, self.rules, *arguments)

    def seed(self, seed: int) -> None:
        seed_tables(self.episode, self.tables, [seed])

    def start(self, cards: Sequence[int] = ()) -> None:
        """Shuffle, stack the ranks in `cards` on top, and deal a new episode."""
        shuffle_and_stack(self.episode, self.tables, list(cards), self.game.counts_values)
        self.tables["done"] = self.tables["settled"] = False
        self._deal()

    @property
    def done(self) -> bool:
        return bool(self.tables["done"][0])

    @property
    def settled(self) -> bool:
        """Whether the last move ended a round."""
        return bool(self.tables["settled"][0])

    def observe(self, player: int) -> Array:
        observation = np.zeros(len(self.game.fields), OBSERVATION_DTYPE)
        self._call(self.observer, player, observation)
        return observation

    @abstractmethod
    def _deal(self) -> None: ...

    @property
    @abstractmethod
    def turn(self) -> int:
        """The player who moves next."""

    @abstractmethod
    def move(self, action: int) -> list[float]:
        """Play a legal action for the player in turn, and return each player's reward."""

    @abstractmethod
    def info(self, player: int) -> dict[str, Any]:
        """Return the `info` dict of one player."""

    @abstractmethod
    def scene(self, names: list[str], viewer: int) -> Scene:
        """Return what the player `viewer` sees of the table, for rendering."""


@inlined
def _stake(table: Record, rules: Record, move: int, share: float) -> None:
    """Play a Blackjack move for the seat in turn, and finish the round if every seat has then played."""
    if table.phase != SHOWDOWN:
        blackjack.move(table, rules, move, share)
    if table.phase == SHOWDOWN:
        blackjack.finish(table, rules)
    table.done = table.settled = table.phase == OVER


@inlined
def _observe_seat(table: Record, rules: Record, seat: int, observation: Array) -> None:
    observe_seat(table, rules, table.seats[seat], observation)


class BlackjackSeats(Seats):
    """One round of Blackjack for several players, who share a shoe."""

    game: Blackjack
    episode = shoe_episode
    observer = staticmethod(_observe_seat)

    def __init__(self, game: Blackjack, players: int) -> None:
        check_whole("players", players, 1, MAX_SEATS)
        if game.composition is not None and players > 1:
            raise InputError("a shared table deals from whole packs, not from a given composition")
        if not game.ledger:
            raise InputError("this table pays every bet against the one dealer's hand: leave out ledger=False")
        tables = blank(shoe_episode.TABLE)
        fill(tables["shoe"], game.decks, game.composition, game.card_weights)
        super().__init__(game, players, tables)

    def _deal(self) -> None:
        for field in ("shown", "seen", "running", "fresh", "gathered"):
            self.tables[field] = 0
        self._call(blackjack.deal)

    @property
    def turn(self) -> int:
        return int(self.tables["turn"][0]) % self.players

    def move(self, action: int) -> list[float]:
        return self.stake(*self.game.meanings[action])

    def stake(self, move: int, share: float) -> list[float]:
        """Play a move and return each player's reward. A double or insurance stakes `share` of its limit."""
        self._call(_stake, move, float(share))
        return self.tables["seats"]["winnings"][0, : self.players].tolist() if self.done else [0.0] * self.players

    def info(self, player: int) -> dict[str, Any]:
        shown = {"cards_shown": self.tables["shown"][0, 1:].tolist()}
        return shown | (seat_revealer(self.tables, player)() if self.done else {})

    def scene(self, names: list[str], viewer: int) -> Scene:
        return blackjack_scene(self.tables[0], names)


class MatchSeats(Seats):
    """A match of Twenty-One. Players are numbered by their seats in the first round."""

    game: Match
    episode = match
    observer = staticmethod(match.observe_player)

    def __init__(self, game: Match) -> None:
        super().__init__(game, game.players, game.tables(1))
        self._showdown = self.tables

    def _deal(self) -> None:
        self._call(match.open_match)

    @property
    def turn(self) -> int:
        return (int(self.tables["turn"][0]) + int(self.tables["played"][0])) % self.players

    def move(self, action: int) -> list[float]:
        self._call(twenty_one.take_turn, action)
        if not self.settled:
            return [0.0] * self.players
        self._showdown = copy(self.tables)
        self._call(match.close_round)
        return [self._call(match.reward_of, player) for player in range(self.players)]

    def info(self, player: int) -> dict[str, Any]:
        if not self.settled:
            return {}
        self.tables["player"] = player
        return self.game.revealer(self.tables)()

    def scene(self, names: list[str], viewer: int) -> Scene:
        return self.game.scene_for(viewer, self.tables[0], names)

    def showdown(self, names: list[str]) -> Scene:
        """Return the scene of the round that has just ended, with every hand face up and the tally after it."""
        self._showdown["done"], self._showdown["tally"] = True, self.tables["tally"]
        return Scene(self.game.scene_for(0, self._showdown[0], names).places, "")
