"""The `Game` for a match of Twenty-One."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, ClassVar, Self

from ...core.compiled import Array, Record
from ..multi_round import Series
from ..options import choice, whole
from ..scene import Scene, names_around
from ..states import States
from ..wording import counted, source_of_cards
from . import match_episode, wording
from .game import TwentyOne, hands_revealer
from .match_episode import seat_of
from .scene import place_of

MAX_ROUNDS = 1000


@dataclass(frozen=True)
class Match(Series):
    """Several rounds of Twenty-One, with a tally of wins. `seat` is the agent's seat in the first round."""

    name = "match"
    episode: ClassVar[ModuleType] = match_episode
    round_type = TwentyOne
    simpler_games = ("twenty-one",)
    value_unit = "match"
    actions = TwentyOne.actions
    measures = ("win", "push", "loss", "tally")
    counted_measures = ("tally",)
    rules_of_thumb = TwentyOne.rules_of_thumb

    each_round: TwentyOne
    rounds: int = whole(10, 1, MAX_ROUNDS)
    pay: str = choice("round", ("round", "match"))

    @property
    def players(self) -> int:
        return self.each_round.players

    @property
    def round(self) -> TwentyOne:
        """The game of one round, with no fixed seat, since seats change as the deal moves on."""
        return self.each_round.any_seat

    @property
    def any_seat(self) -> Self:
        """This match with `seat=None`, so that the agent may start in any seat."""
        return replace(self, each_round=self.round)

    @property
    def score_fields(self) -> tuple[str, ...]:
        """The observation fields that a match adds: the rounds played, the agent's wins, and each opponent's."""
        return ("round", "tally", *(f"tally_left_{places}" for places in range(1, self.players)))

    @property
    def sizes(self) -> dict[str, int]:
        return self.each_round.sizes | dict.fromkeys(self.score_fields, self.rounds + 1)

    @property
    def rounds_an_episode(self) -> float:
        return self.rounds

    @property
    def longest_episode(self) -> int:
        return self.rounds * self.each_round.longest_episode

    @property
    def pays_each_round(self) -> bool:
        return self.pay == "round"

    def rule_values(self) -> dict[str, Any]:
        return super().rule_values() | {"paid_for_match": not self.pays_each_round}

    def masks(self, observations: Array) -> Array:
        return self.each_round.masks(self.in_round(observations))

    def list_states(self, ignores: frozenset[str]) -> States | None:
        if not set(self.score_fields) <= ignores:
            return None
        return States(self.from_round(self.round.all_states().observations), self.fields, frozenset(self.score_fields))

    def as_opponent(self, observations: Array, probabilities: Array) -> Array:
        return self.each_round.as_opponent(self.in_round(observations), probabilities)

    def allows_self_play(self) -> bool:
        return False

    def is_own_seat(self, observations: Array) -> Array:
        return self.round.is_own_seat(self.in_round(observations))

    def start(self, options: Mapping[str, Any]) -> tuple[list[int], list[int]]:
        return self.each_round.start(options)

    @property
    def table_in_words(self) -> str:
        return self.each_round.table_in_words

    @property
    def irrelevant_fields(self) -> frozenset[str]:
        return frozenset(self.score_fields if self.pays_each_round else ())

    @property
    def rules_in_words(self) -> str:
        sentences = [
            wording.rules_of_play(self.players),
            source_of_cards(self.round.decks, weights=self.round.card_weights),
            f"A match is {counted(self.rounds, 'round')}. After each, the first player becomes the dealer.",
        ]
        if self.pays_each_round:
            sentences.append(wording.scoring(self.round.reward, "a round"))
        else:
            sentences += [
                "Whoever wins the most rounds wins the match.",
                wording.scoring(self.round.reward, "the match"),
            ]
        return " ".join(sentences)

    def hand_in_words(self, observation: Any) -> str:
        seen = self.decode(observation)
        hand = wording.hand_in_play(self.players, seen)
        if self.pays_each_round:
            return hand
        sentences = [f"This is round {seen['round'] + 1}. You have won {seen['tally']}."]
        for places in range(1, self.players):
            player = (seen["seat"] + places) % self.players + 1
            sentences.append(f"Player {player} has won {seen[f'tally_left_{places}']}.")
        return " ".join([*sentences, hand])

    def describe(self, observation: Any) -> str:
        return self.each_round.describe(self.in_round(observation))

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        """Return the function for a finished round's `info`. Hands, winners and tallies go by player, not by seat."""
        last = hands_revealer(self.players, tables["last_hands"], tables["last_won"], tables["player"])
        return lambda: {**last(), "tally": tables["tally"][0, : self.players].tolist()}

    def scene(self, table: Record) -> Scene:
        return self.scene_for(table.player, table, names_around(table.player, self.players, "Player"))

    def scene_for(self, viewer: int, table: Record, names: list[str]) -> Scene:
        """Return the scene as player `viewer` sees it. `names` are in the order of players, not of seats."""
        rules, places = self.rules()[0], []
        for player, name in enumerate(names):
            notes = [f"{table.tally[player]} won"] if self.rounds > 1 else []
            places.append(place_of(table, rules, seat_of(table, rules, player), name, player == viewer, notes))
        if self.rounds == 1:
            return Scene(places, "")
        return Scene(places, "The match is over." if table.done else f"Round {table.played + 1} of {self.rounds}")
