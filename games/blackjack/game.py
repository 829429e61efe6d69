"""The `Game` for one round of Blackjack: its observations, actions and states, which follow from its options."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from ...core.compiled import Array, Record, blank
from ...core.errors import InputError
from ...core.python_fallback import ROWS_IN_PYTHON, jit_or_python
from ..cards import ACE, TEN, name_reader, value_name
from ..chart import ChartAxes
from ..fields import FIRST_FIELDS
from ..moves import MOVES, STAND
from ..protocols import ObservationAdapter
from ..scene import Scene
from ..shoe import ANY_CARD, fill
from ..states import MAX_STATES, States
from ..wording import source_of_cards
from . import episode, state_space, wording
from .adapters import adapters_between
from .observations import FINISHED_BUST, FINISHED_LOW, OTHER_STAKES, RESULTS, legal_actions_seen, meaning
from .options import BlackjackOptions
from .scene import blackjack_scene
from .table import MAX_HANDS, SOLO_TABLE


@dataclass(frozen=True)
class Blackjack(BlackjackOptions):
    """One round of casino Blackjack. The defaults are the documented rules."""

    name = "blackjack"
    episode: ClassVar[ModuleType] = episode
    simpler_games = ("classic",)
    step_flags = ("insurance_offered", "forced")

    @property
    def sizes(self) -> dict[str, int]:
        amounts = self.wager_steps + 1
        sizes = {**FIRST_FIELDS, "two_cards": 2, "pair": TEN + 1, "was_split": 2}
        sizes |= {"insurance_offered": 2, "forced": 2}
        if not self.ledger:
            resplits = {"hands_waiting": self.max_hands, "splits_left": self.max_hands - 1}
            return sizes | {"waiting_card": TEN + 1} | (resplits if self.max_hands > 2 else {})
        sizes |= {"insured": amounts, "waiting_card": TEN + 1}
        for hand in range(1, max(self.max_hands, 2)):
            sizes |= {f"finished_{hand}": RESULTS, f"doubled_{hand}": amounts}
        return sizes | ({"hands_waiting": self.max_hands} if self.max_hands > 2 else {})

    @property
    def ledger_fields(self) -> frozenset[str]:
        return frozenset(self.fields[OTHER_STAKES:])

    @property
    def other_form(self) -> Self | None:
        if self.counts is not None:
            return None
        other = copy(self)  # `replace` would check the options, and warn of them, again
        object.__setattr__(other, "ledger", not self.ledger)
        return other

    @property
    def counts_values(self) -> bool:
        return self.composition is not None

    @property
    def longest_episode(self) -> int:
        if self.card_weights is not None:  # the cards may be all Aces
            return (super().longest_episode + 2) * self.max_hands
        return super().longest_episode + 5 * max(self.max_hands - 2, 0)

    @property
    def largest_return(self) -> float:
        """A bound on the return: every hand doubled, or else a natural, plus insurance."""
        return max(2 * self.max_hands, self.natural_pays) + 1

    @property
    def hidden_fields(self) -> frozenset[str]:
        return frozenset({"pair"}) if self.max_hands == 1 else frozenset()

    @property
    def meanings(self) -> list[tuple[int, float]]:
        """For each action, the move that it makes and the share of the largest double or insurance that it stakes."""
        return [meaning(self.wager_steps, action) for action in range(len(MOVES) + 2 * self.wager_steps - 2)]

    @property
    def actions(self) -> tuple[str, ...]:
        steps = self.wager_steps
        return tuple(
            MOVES[move] + (f" {round(share * steps)}/{steps}" if share < 1 else "") for move, share in self.meanings
        )

    @property
    def chart_axes(self) -> ChartAxes:
        return ChartAxes(
            moves=tuple(move for move, _ in self.meanings),
            has_pairs=self.max_hands > 1,
            doubles_after_split=self.double_after_split,
            has_insurance=self.insurance != "none",
        )

    def scene(self, table: Record) -> Scene:
        return blackjack_scene(table, ["You"], f"Won {table.seats[0].winnings:+g}." if table.done else "")

    def tables(self, count: int) -> Array:
        tables = blank(SOLO_TABLE, count)
        fill(tables["shoe"], self.decks, self.composition, self.card_weights)
        return tables

    def masks(self, observations: Array) -> Array:
        upcards = self.columns(observations)["dealer_upcard"]
        if np.any((upcards < 0) | (upcards > TEN)):  # compiled code would look one up unchecked
            raise InputError(f"an observation's dealer_upcard must be from 0 to {TEN}, with the Ace as {ACE}")
        rows = np.array(np.asarray(observations)[..., :OTHER_STAKES], np.int64, order="C").reshape(-1, OTHER_STAKES)
        legal = jit_or_python(legal_actions_seen, len(rows) <= ROWS_IN_PYTHON)(self.rules(), rows)
        return (np.reshape(legal, (*np.shape(upcards), 1)) >> np.arange(len(self.actions)) & 1).astype(bool)

    def list_states(self, ignores: frozenset[str]) -> States | None:
        if self.ledger_fields <= ignores:
            return States(state_space.observations(self, with_other_stakes=False), self.fields, self.ledger_fields)
        if self.ledger and state_space.rough_size(self) > MAX_STATES:
            return None
        return States(state_space.observations(self, with_other_stakes=True), self.fields)

    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        hole_card = [ANY_CARD] if self.peek else []
        return [hand[0], ANY_CARD if upcard is None else upcard, hand[1], *hole_card]

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        return seat_revealer(tables, 0)

    def observation_adapters(self, source: Self) -> list[ObservationAdapter]:
        return adapters_between(self, source)

    def move_name(self, observation: Any, action: str) -> str:
        return "decline" if action == MOVES[STAND] and self.decode(observation)["insurance_offered"] else action

    @property
    def rules_in_words(self) -> str:
        return f"{wording.rules_of_play(self)} {source_of_cards(self.decks, self.composition, self.card_weights)}"

    def hand_in_words(self, observation: Any) -> str:
        return wording.hand_in_play(self.decode(observation))

    def describe(self, observation: Any) -> str:
        seen = self.decode(observation)
        words = [super().describe(observation)]
        if seen["pair"]:
            card = value_name(seen["pair"])
            words = [f"{card},{card} v {value_name(seen['dealer_upcard'])}"]
        flags = {"insurance_offered": "insurance offered", "insured": "insured", "was_split": "after a split"}
        words += [text for field, text in flags.items() if seen.get(field)]
        if not seen["two_cards"]:
            words.append("3+ cards")
        if seen["waiting_card"]:
            words.append(f"{value_name(seen['waiting_card'])} waiting")
        if seen.get("hands_waiting", 0) > 1:
            words[-1] += f" in {seen['hands_waiting']} hands"
        if "splits_left" in seen and seen["was_split"]:
            words.append(("no splits left", "1 split left", "2 splits left")[seen["splits_left"]])
        for hand in range(1, self.max_hands):
            if result := seen.get(f"finished_{hand}"):
                name = {FINISHED_BUST: "bust", FINISHED_LOW: "16 or less"}.get(result, str(result - FINISHED_LOW + 16))
                words.append(f"other hand {name} doubled" if seen[f"doubled_{hand}"] else f"other hand {name}")
        return ", ".join(words)


def outcome_of(won: float) -> str:
    """Return "win", "loss" or "push" for an amount won."""
    return "win" if won > 0 else "loss" if won < 0 else "push"


def seat_revealer(tables: Array, index: int) -> Callable[[], dict[str, Any]]:
    """Return a function that gives seat `index`'s hands and outcome, and the dealer's cards, at `tables[0]`."""
    seat = tables["seats"][:, index]
    hands = [name_reader(seat["hands"][:, place]) for place in range(MAX_HANDS)]
    dealer = name_reader(tables["dealer"])
    count, surrendered, winnings = (seat[field].data for field in ("hand_count", "surrendered", "winnings"))
    return lambda: {
        "hands": [hands[0]()] if count[0] == 1 else [hand() for hand in hands[: count[0]]],
        "dealer": dealer(),
        "outcome": "surrender" if surrendered[0] else outcome_of(winnings[0]),
    }
