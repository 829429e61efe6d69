"""The `Game` for Blackjack played through a whole shoe, with bets and card counting."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from ...core.compiled import Array, Record
from ...core.errors import InputError, check_number, check_whole
from ..action_sets import contains
from ..cards import PACK, PACK_COUNTS, RANKS, TEN
from ..game import Game
from ..multi_round import Series
from ..options import choice, number, whole
from ..scene import NOBODY, Scene, names_around
from ..shoe import cards_in_words
from ..states import MAX_STATES, States, product
from ..wording import by_value, counted
from . import shoe_episode, state_space, wording
from .game import Blackjack, seat_revealer
from .scene import blackjack_scene
from .shoe_episode import COUNTS, MAX_BETS, MAX_COUNT, OBSERVE, betting_actions
from .table import MAX_SEATS, OVER

MAX_BET = 1_000_000
_CARDS_A_HAND = 2.75
TRUE_COUNTS = np.arange(-MAX_COUNT, MAX_COUNT + 1)
_BY_COUNT = [f"{what} at {count}" for what in ("rounds", "won") for count in TRUE_COUNTS]


@dataclass(frozen=True)
class BlackjackShoe(Series):
    """Rounds of Blackjack from one shoe, down to the cut card, with a choice of bet before each."""

    name = "shoe"
    episode: ClassVar[ModuleType] = shoe_episode
    round_type = Blackjack
    round_defaults: ClassVar[dict[str, Any]] = {"decks": 6}
    not_options = ("each_round", "composition", "ledger", "bets_only")
    simpler_games = ("blackjack", *Blackjack.simpler_games)
    step_flags = ("betting", *Blackjack.step_flags)
    measures = ("rounds", "wagered", "squares", *_BY_COUNT)
    betting_field: ClassVar[str] = "betting"

    each_round: Blackjack
    penetration: float = number(0.75, 0, 1)
    bets: tuple[float, ...] = (1, 2, 4, 8)
    players: int = whole(1, 1, MAX_SEATS)
    seat: int = 0
    observe: str = choice("hi-lo", OBSERVE)
    bets_only: bool = False
    """Whether another policy plays the agent's hands."""

    def __post_init__(self) -> None:
        if self.each_round.decks is None:
            raise InputError("a shoe is made of whole packs: decks must be from 1 to 8, with no composition or weights")
        super().__post_init__()
        check_whole(f"seat, with players={self.players},", self.seat, 0, self.players - 1)
        bets = list(self.bets) if isinstance(self.bets, Iterable) else [self.bets]
        if not 1 <= len(bets) <= MAX_BETS or not all(isinstance(bet, Real) for bet in bets):
            raise InputError(f"bets must be 1 to {MAX_BETS} numbers, not {self.bets!r}")
        for bet in bets:
            check_number("each of bets", bet, 0, MAX_BET)
            if 0 < bet < 1 / MAX_BET:
                raise InputError(f"each of bets must be 0, to sit out, or at least {1 / MAX_BET:g}, not {bet!r}")
        if not any(bets):
            raise InputError("a bet of 0 sits out, so bets needs another beside it")
        if bets != sorted(set(bets)):
            raise InputError(f"bets must rise, with none repeated, and {self.bets!r} do not")
        object.__setattr__(self, "bets", tuple(map(float, bets)))

    @property
    def decks(self) -> int:
        return self.each_round.decks or 0

    @property
    def may_sit_out(self) -> bool:
        return self.bets[0] == 0

    @property
    def rounds_an_episode(self) -> float:
        return 1 + self.penetration * PACK * self.decks / (_CARDS_A_HAND * (self.players + 1))

    @property
    def longest_episode(self) -> int:
        """A time limit in steps, from the fact that a round takes fewer steps than cards."""
        return PACK * self.decks + self.round.longest_episode

    @property
    def card_fields(self) -> dict[str, int]:
        """The observation fields that count the unseen or newly shown cards of each value, with their sizes."""
        prefix = {"composition": "unseen", "none": "new"}.get(self.observe)
        held = PACK_COUNTS * self.decks
        return {f"{prefix}_{RANKS[i]}": int(held[i]) + 1 for i in range(TEN)} if prefix else {}

    @property
    def sizes(self) -> dict[str, int]:
        count = {} if self.observe == "none" else {"true_count": COUNTS}
        return {**self.each_round.sizes, "betting": 2, "bet": len(self.bets), **count, **self.card_fields}

    @property
    def actions(self) -> tuple[str, ...]:
        return (*self.each_round.actions, *(f"bet {bet:g}" for bet in self.bets[1:]))

    @property
    def bet_actions(self) -> Array:
        """The action that makes each of `bets`."""
        return np.array([0, *range(len(self.each_round.actions), len(self.actions))])

    def rule_values(self) -> dict[str, Any]:
        return super().rule_values() | {
            "cut": PACK * self.decks - round(self.penetration * PACK * self.decks),
            "observe": OBSERVE.index(self.observe),
            "bet_count": len(self.bets),
            "decks": int(self.decks),
            "bets": np.resize(self.bets, MAX_BETS),
        }

    def masks(self, observations: Array) -> Array:
        masks = np.zeros((*observations.shape[:-1], len(self.actions)), bool)
        masks[..., : len(self.each_round.actions)] = self.each_round.masks(self.in_round(observations))
        bets = betting_actions(self.rules()[0])
        while_betting = [contains(bets, action) for action in range(len(self.actions))]
        return np.where(self.columns(observations)["betting"][..., None] > 0, while_betting, masks)

    def learning_tasks(self, settings: Mapping[str, Any]) -> dict[str, tuple[Game, frozenset[str]]]:
        """Return what to learn, as (game, fields to ignore) by name: "play" and "bets", or with `bets_only` "bets".

        Play is learned at a flat bet, since the best move does not depend on the stake. The bets are then learned with
        that play fixed.
        """
        if self.observe == "none":
            raise InputError('a tabular learner has no memory, so it needs observe="hi-lo" or "composition"')
        unread = frozenset({"bet", *self.card_fields})
        tasks: dict[str, tuple[Game, frozenset[str]]] = {}
        if not self.bets_only:
            tasks["play"] = replace(self, bets=(1,)), unread if settings["play_by_count"] else unread | {"true_count"}
        tasks["bets"] = replace(self, bets_only=True), unread
        return tasks

    def scene(self, table: Record) -> Scene:
        bet, seat = self.bets[table.bet], table.seats[self.seat]
        last = f"Won {bet * seat.winnings:+g}. " if table.dealer.held else ""
        now = "The shoe is over." if table.done else "Place a bet."
        if table.dealer.held and bet == 0:
            return blackjack_scene(table, names_around(NOBODY, self.players, "Seat"), f"You sat out. {now}")
        headline = f"{last}{now}" if table.phase == OVER else f"Bet {bet:g}."
        return blackjack_scene(table, names_around(self.seat, self.players, "Seat"), headline)

    def list_states(self, ignores: frozenset[str]) -> States | None:
        if not set(self.card_fields) <= ignores:
            return None
        unread = frozenset(self.card_fields) | (ignores & {"bet", "true_count"})
        if self.ledger_fields <= ignores:
            unread |= self.ledger_fields
        read = [field for field in ("true_count", "bet") if field in self.sizes and field not in unread]
        values = {field: self.rows(**{field: np.arange(self.sizes[field])}) for field in read}
        parts = [product(self.rows(betting=[1]), values.get("true_count", self.rows(total=[0])))]
        if not self.bets_only:
            with_other_stakes = not self.ledger_fields <= unread
            copies = np.prod([self.sizes[field] for field in read])
            if with_other_stakes and state_space.rough_size(self.each_round) * copies > MAX_STATES:
                return None
            in_round = self.from_round(state_space.observations(self.each_round, with_other_stakes))
            parts.append(product(in_round[self.columns(in_round)["forced"] == 0], *reversed(values.values())))
        return States(np.concatenate(parts), self.fields, unread, neighbours="true_count")

    def start(self, options: Mapping[str, Any]) -> tuple[list[int], list[int]]:
        if "hand" in options or "upcard" in options:
            raise InputError("a shoe starts with a bet, not a hand: stack it with the 'cards' option")
        return super().start(options)

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        seats = [seat_revealer(tables, seat) for seat in range(self.players)]
        bet = tables["bet"].data

        def reveal() -> dict[str, Any]:
            own = seats[self.seat]()
            if self.bets[bet[0]] == 0:
                own |= {"hands": [], "outcome": "sat out"}
            return {**own, "seats": [seat()["hands"] for seat in seats]}

        return reveal

    @property
    def table_in_words(self) -> str:
        return f"{'one player' if self.players == 1 else f'{self.players} players'}, {cards_in_words(self.decks)}"

    def move_name(self, observation: Any, action: str) -> str:
        if self.decode(observation)["betting"]:
            return f"bet {self.bets[0]:g}" if action == self.actions[0] else action
        return self.each_round.move_name(self.in_round(observation), action)

    @property
    def irrelevant_fields(self) -> frozenset[str]:
        return self.ledger_fields | {"bet"}

    @property
    def rules_in_words(self) -> str:
        sentences = [
            wording.rules_of_play(self.each_round),
            f"Rounds are dealt from one shoe of {counted(self.decks, 'deck')}, with no shuffle,",
            f"until {100 * self.penetration:g}% of it is gone. You choose a bet before each.",
        ]
        if self.may_sit_out:
            sentences.append("A bet of 0 sits the round out.")
        if self.bets_only:
            sentences.append("Someone else plays your hands.")
        if self.players > 1:
            sentences.append(f"You are player {self.seat + 1} of {self.players} at the table.")
        if "true_count" in self.sizes:
            sentences.append(
                "The Hi-Lo true count is the number of 2s to 6s seen, less the tens and Aces, for each deck unseen. "
                f"It is rounded down, and shown from -{MAX_COUNT} to +{MAX_COUNT}."
            )
        return " ".join(sentences)

    def hand_in_words(self, observation: Any) -> str:
        seen, sentences = self.decode(observation), []
        if "true_count" in seen:
            sentences.append(f"The true count is {seen['true_count'] - MAX_COUNT:+d}.")
        if self.card_fields:
            which = "still unseen" if self.observe == "composition" else "shown since your last move"
            sentences.append(f"The cards {which} are {by_value(seen[field] for field in self.card_fields)}.")
        sentences.append("Place your bet." if seen["betting"] else wording.hand_in_play(seen))
        return " ".join(sentences)

    def describe(self, observation: Any) -> str:
        seen = self.decode(observation)
        where = "betting" if seen["betting"] else self.each_round.describe(self.in_round(observation))
        return where + (f", true count {seen['true_count'] - MAX_COUNT:+d}" if "true_count" in seen else "")
