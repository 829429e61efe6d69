"""The `Game` for one round of Twenty-One: its options, observations, actions and states."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from ...core.compiled import Array, Record, blank
from ...core.errors import InputError, check_whole
from ..baselines import RuleOfThumb
from ..card_weights import check_deck_is_infinite, read_weights
from ..cards import ACE, ACE_EXTRA, LIMIT, TEN, name_reader
from ..chart import ChartAxes
from ..fields import FIRST_FIELDS
from ..game import Game
from ..moves import TWIST
from ..options import checked_by_the_game, choice, flag, read_by, whole
from ..protocols import ObservationAdapter
from ..scene import Scene, names_around
from ..shoe import ANY_CARD, cards_in_words, fill
from ..states import States, product
from ..wording import source_of_cards
from . import episode, wording
from .episode import ANY_SEAT, situation
from .rule_of_thumb import four_lines
from .rules import MAX_PLAYERS, OUT, REWARDS, TABLE, TRICK, extend
from .scene import place_of

_HELD = {cards: f"{cards} cards" for cards in range(2, TRICK)}
"""The headings of the strategy chart's columns, by the number of cards held."""


def hand_kinds(first: int = 0) -> Array:
    """Return each (total, soft, cards) on which a seat can decide. `first` is its first card's value, or 0 for any."""
    layer = {(value, value == ACE) for value in ([first] if first else range(ACE, TEN + 1))}
    kinds = []
    for cards in range(2, TRICK):
        layer = {(hard + value, ace or value == ACE) for hard, ace in layer for value in range(ACE, TEN + 1)}
        layer = {(hard, ace) for hard, ace in layer if hard <= LIMIT and (cards, hard, ace) != (2, 11, True)}
        for hard, ace in layer:
            soft = ace and hard + ACE_EXTRA <= LIMIT
            kinds.append((hard + ACE_EXTRA if soft else hard, soft, cards))
    return np.unique(kinds, axis=0)


@dataclass(frozen=True)
class TwentyOne(Game):
    """One round of Twenty-One. The defaults are the documented rules."""

    name = "twenty-one"
    episode: ClassVar[ModuleType] = episode
    rules_of_thumb: ClassVar[Mapping[str, RuleOfThumb]] = {"four-lines": four_lines}
    actions = ("stick", "twist")
    measures = (*Game.measures, "trick")
    longest_episode = TRICK - 2
    largest_return = 1.0
    chart_axes = ChartAxes("cards", _HELD, "cards held", "its usual move, by cards held", "with {} cards", hit_code="T")

    players: int = whole(2, 2, MAX_PLAYERS)
    seat: int | None = None
    decks: int | None = checked_by_the_game(1, priced=(None, 1))
    dealer_upcard: bool = flag(False)
    reward: str = choice("tally", REWARDS)
    card_weights: tuple[float, ...] | None = read_by(read_weights)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seat is not None:
            check_whole(f"seat, with players={self.players},", self.seat, 0, self.players - 1)
        if self.decks is not None and (type(self.decks) is not int or self.decks != 1):
            raise InputError(f"decks must be 1, or None for the infinite deck, not {self.decks!r}")
        check_deck_is_infinite(self.card_weights, decks=self.decks)

    @property
    def any_seat(self) -> Self:
        """This game with `seat=None`, so that the agent may have any seat."""
        return replace(self, seat=None)

    @property
    def seats(self) -> range:
        """The seats that the agent may have."""
        return range(self.players) if self.seat is None else range(self.seat, self.seat + 1)

    @property
    def upcards(self) -> range:
        """The values that the field `dealer_upcard` can take: only 0 if the dealer's card is face down."""
        return range(ACE, TEN + 1) if self.dealer_upcard else range(1)

    @property
    def sizes(self) -> dict[str, int]:
        shows = {f"seat_{seat}_shows": TRICK + 1 for seat in range(self.players - 1)}
        return {**FIRST_FIELDS, "cards": TRICK + 1, "seat": self.players, "forced": 2, **shows}

    @property
    def hidden_fields(self) -> frozenset[str]:
        return frozenset() if self.dealer_upcard else frozenset({"dealer_upcard"})

    def rule_values(self) -> dict[str, Any]:
        seat = ANY_SEAT if self.seat is None else int(self.seat)
        return super().rule_values() | {"seat": seat, "reward": REWARDS.index(self.reward)}

    def allows_self_play(self) -> bool:
        return self.seat is None

    def is_own_seat(self, observations: Array) -> Array:
        return np.isin(self.columns(observations)["seat"], self.seats)

    def scene(self, table: Record) -> Scene:
        rules, names = self.rules()[0], names_around(table.seat, self.players, "Seat")
        places = [place_of(table, rules, seat, name, seat == table.seat, []) for seat, name in enumerate(names)]
        return Scene(places, "")

    def tables(self, count: int) -> Array:
        tables = blank(TABLE, count)
        fill(tables["shoe"], self.decks, weights=self.card_weights)
        return tables

    def masks(self, observations: Array) -> Array:
        free = self.columns(observations)["forced"] == 0
        return np.stack([np.ones_like(free), free], axis=-1)

    def histories(self, seat: int) -> Array:
        """Return an observation for each way that the seats before `seat` can have played: bust, or 2 to 5 cards.

        Only the fields `seat` and `seat_N_shows` are filled in. The order is that in which `extend` numbers them.
        """
        shows = np.array(list(itertools.product(range(OUT, TRICK + 1), repeat=seat)), np.int16)
        return self.rows(seat=[seat] * len(shows), **{f"seat_{i}_shows": shows[:, i] for i in range(seat)})

    def list_states(self, ignores: frozenset[str]) -> States | None:
        """List the states of every seat, so that one tabular policy can play any seat."""
        parts = []
        for seat, upcard in itertools.product(range(self.players), self.upcards):
            deals = seat == self.players - 1
            totals, soft, cards = hand_kinds(upcard if deals else 0).T
            hands = self.rows(total=totals, usable_ace=soft, cards=cards, dealer_upcard=upcard)
            histories, dealt = self.histories(seat), hands[cards == 2]
            forced = self.rows(forced=1)
            if deals:  # in the first history all the others are bust
                parts.append(dealt + histories[0] + forced)
                histories = histories[1:]
            parts += [product(histories, hands), dealt + self.rows(seat=seat) + forced]
            if not deals or upcard in (0, ACE, TEN):
                natural = self.rows(total=[LIMIT], usable_ace=1, cards=2, dealer_upcard=upcard, seat=seat)
                parts.append(natural + forced)
        return States(np.concatenate(parts), self.fields)

    @property
    def situation_count(self) -> int:
        """The number of columns in an array of opponents' policies, which has one for each information set."""
        return int(situation(sum(TRICK**seat for seat in range(self.players)), 0, 2, 0, 0))

    def situations(self, observations: Array) -> Array:
        """Return each observation's information set, as an index into an opponent's policy.

        Every observation must be one at which the player has a choice.
        """
        seen = self.columns(observations.astype(np.int64))
        history = np.zeros_like(seen["total"])
        for seat in range(self.players - 1):
            history = np.where(seat < seen["seat"], extend(history, seen[f"seat_{seat}_shows"]), history)
        return np.asarray(situation(history, seen["dealer_upcard"], seen["cards"], seen["usable_ace"], seen["total"]))

    def as_opponent(self, observations: Array, probabilities: Array) -> Array:
        """Return a tabular policy as a flat array of its probability of twisting (hitting) in each information set."""
        free = self.columns(observations)["forced"] == 0
        chances = np.zeros(self.situation_count)
        chances[self.situations(observations[free])] = probabilities[free, TWIST]
        return chances

    def ignoring_the_upcard(self, opponents: Array) -> Array:
        """Convert opponents' policies for a game with no upcard, so that they play one with an upcard and ignore it."""
        by_upcard = opponents.reshape(len(opponents), -1, TEN + 1, situation(0, 1, 2, 0, 0))
        return np.repeat(by_upcard[:, :, :1], TEN + 1, axis=2).reshape(opponents.shape)

    def start(self, options: Mapping[str, Any]) -> tuple[list[int], list[int]]:
        if "hand" in options and self.seat is None:
            raise InputError("a start state needs a fixed seat: make the environment with seat=N")
        cards, hand = super().start(options)
        if len(hand) >= TRICK:
            raise InputError("the turn ends at the fifth card, so a starting hand has two to four")
        return cards, hand

    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        assert self.seat is not None
        cards = [ANY_CARD] * (2 * self.players)
        cards[self.seat], cards[self.players + self.seat] = hand
        if upcard is not None:
            if not self.dealer_upcard:
                raise InputError("there is no upcard unless dealer_upcard=True")
            if cards[self.players - 1] not in (ANY_CARD, upcard):
                raise InputError("the dealer's upcard is the first card of the dealer's own hand")
            cards[self.players - 1] = upcard
        return cards

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        return hands_revealer(self.players, tables["hands"], tables["won"], tables["seat"])

    @property
    def table_in_words(self) -> str:
        return f"{self.players} players, {cards_in_words(self.decks, weights=self.card_weights)}"

    def observation_adapters(self, source: Self) -> list[ObservationAdapter]:
        if source.players == self.players:
            return [ObservationAdapter()]
        how = (
            f"it was made for {source.players} players, so the dealer is shown as the dealer, any other seat as the "
            "nearest that it knows, and of the earlier seats only those with the most cards"
        )
        about_seats = frozenset(field for game in (self, source) for field in game.fields if field.startswith("seat"))
        return [ObservationAdapter(how, partial(self._as_if_players, source.players), about_seats)]

    def _as_if_players(self, players: int, seen: dict[str, Array]) -> dict[str, Array]:
        """Convert observations to a game of `players`. Extra earlier seats are dropped, and lacking ones are bust."""
        seat = np.where(seen["seat"] == self.players - 1, players - 1, np.minimum(seen["seat"], players - 2))
        shows = np.column_stack([seen.get(f"seat_{other}_shows", 0 * seat) for other in range(MAX_PLAYERS - 1)])
        most_cards_first = np.maximum(-np.sort(-shows, axis=1), OUT)
        shown = {f"seat_{other}_shows": most_cards_first[:, other] * (other < seat) for other in range(players - 1)}
        return seen | shown | {"seat": seat}

    @property
    def rules_in_words(self) -> str:
        cards = source_of_cards(self.decks, weights=self.card_weights)
        return f"{wording.rules_of_play(self.players)} {cards} {wording.scoring(self.reward, 'the round')}"

    def hand_in_words(self, observation: Any) -> str:
        return wording.hand_in_play(self.players, self.decode(observation))

    def describe(self, observation: Any) -> str:
        seen = self.decode(observation)
        words = [super().describe(observation), f"{seen['cards']} cards", f"seat {seen['seat']}"]
        shows = [seen[f"seat_{seat}_shows"] for seat in range(seen["seat"])]
        if any(shows):
            words.append("after " + "/".join("bust" if cards == OUT else str(cards) for cards in shows))
        return ", ".join(words)


def hands_revealer(players: int, hands: Array, won: Array, own: Array) -> Callable[[], dict[str, Any]]:
    """Return a function that gives every hand, the winners and the outcome for player `own[0]` at the first table."""
    readers = [name_reader(hands[:, seat]) for seat in range(players)]
    has_won = won[0].data

    def reveal() -> dict[str, Any]:
        winners = [seat for seat in range(players) if has_won[seat]]
        outcome = "loss" if not has_won[own[0]] else "win" if len(winners) == 1 else "draw"
        return {"hands": [reader() for reader in readers], "winners": winners, "outcome": outcome}

    return reveal
