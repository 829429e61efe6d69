"""The `Game` for one round of Blackjack: its observations, actions and states, which follow from its options."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from ...core.compiled import Array, Record, blank
from ...core.errors import InputError
from ...core.python_fallback import ROWS_IN_PYTHON, jit_or_python
from ..cards import ACE, LIMIT, TEN, name_reader, value_name
from ..chart import ChartAxes
from ..fields import FIRST_FIELDS
from ..moves import MOVES, STAND
from ..protocols import ObservationAdapter
from ..scene import Scene
from ..shoe import ANY_CARD, fill
from ..states import MAX_STATES, States
from . import episode, state_space
from .observations import FINISHED_BUST, FINISHED_LOW, INSURED, RESULTS, legal_actions_seen, meaning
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
        sizes |= {"insurance_offered": 2, "forced": 2, "insured": amounts, "waiting_card": TEN + 1}
        for hand in range(1, max(self.max_hands, 2)):
            sizes |= {f"finished_{hand}": RESULTS, f"doubled_{hand}": amounts}
        return sizes | ({"hands_waiting": self.max_hands} if self.max_hands > 2 else {})

    @property
    def ledger_fields(self) -> frozenset[str]:
        return frozenset(self.fields[INSURED:])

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
        rows = np.array(np.asarray(observations)[..., :INSURED], np.int64, order="C").reshape(-1, INSURED)
        legal = jit_or_python(legal_actions_seen, len(rows) <= ROWS_IN_PYTHON)(self.rules(), rows)
        return (np.reshape(legal, (*np.shape(upcards), 1)) >> np.arange(len(self.actions)) & 1).astype(bool)

    def list_states(self, ignores: frozenset[str]) -> States | None:
        if self.ledger_fields <= ignores:
            return States(state_space.observations(self, with_ledger=False), self.fields, self.ledger_fields)
        if state_space.rough_size(self) > MAX_STATES:
            return None
        return States(state_space.observations(self, with_ledger=True), self.fields)

    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        hole_card = [ANY_CARD] if self.peek else []
        return [hand[0], ANY_CARD if upcard is None else upcard, hand[1], *hole_card]

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        return seat_revealer(tables, 0)

    def observation_adapters(self, source: Self) -> list[ObservationAdapter]:
        in_steps, ledger = partial(self._in_wager_steps_of, source), self.ledger_fields | source.ledger_fields
        how = "stakes are rounded up to the steps that it knows" if self.wager_steps != source.wager_steps else ""
        adapters = [ObservationAdapter(how, in_steps, ledger)]
        if self.max_hands != source.max_hands:
            how = "a split hand is shown as the first of two if others are waiting, and otherwise as the second"
            adapters.append(ObservationAdapter(how, lambda seen: _as_one_of_two_hands(in_steps(seen))))
        if self.split_rules != source.split_rules:
            how = (
                "a split hand of a kind that it never met, such as a pair that may split again, "
                "is shown as a fresh hand"
            )
            adapters.append(ObservationAdapter(how, lambda seen: self._as_unsplit(in_steps(seen))))
        return adapters

    def _in_wager_steps_of(self, source: Self, seen: dict[str, Array]) -> dict[str, Array]:
        """Convert the stakes in a batch of observations to `source`'s `wager_steps`, rounding up."""
        stakes = [field for field in seen if field == "insured" or field.startswith("doubled_")]
        return seen | {field: -(-seen[field] * source.wager_steps // self.wager_steps) for field in stakes}

    def _as_unsplit(self, seen: dict[str, Array]) -> dict[str, Array]:
        """Disguise observations of split hands as unsplit ones. A 21 shows more than two cards, as it is no natural."""
        of_the_split = {"was_split", "hands_waiting", *self.ledger_fields} - {"insured"}
        two_cards = seen["two_cards"] * (seen["total"] < LIMIT)
        return seen | dict.fromkeys(of_the_split, np.zeros_like(seen["total"])) | {"two_cards": two_cards}

    def move_name(self, observation: Any, action: str) -> str:
        return "decline" if action == MOVES[STAND] and self.decode(observation)["insurance_offered"] else action

    def describe(self, observation: Any) -> str:
        seen = self.decode(observation)
        words = [super().describe(observation)]
        if seen["pair"]:
            card = value_name(seen["pair"])
            words = [f"{card},{card} v {value_name(seen['dealer_upcard'])}"]
        flags = {"insurance_offered": "insurance offered", "insured": "insured", "was_split": "after a split"}
        words += [text for field, text in flags.items() if seen[field]]
        if not seen["two_cards"]:
            words.append("3+ cards")
        if seen["waiting_card"]:
            words.append(f"{value_name(seen['waiting_card'])} waiting")
        for hand in range(1, self.max_hands):
            if result := seen[f"finished_{hand}"]:
                name = {FINISHED_BUST: "bust", FINISHED_LOW: "16 or less"}.get(result, str(result - FINISHED_LOW + 16))
                words.append(f"other hand {name} doubled" if seen[f"doubled_{hand}"] else f"other hand {name}")
        return ", ".join(words)


def _as_one_of_two_hands(seen: dict[str, Array]) -> dict[str, Array]:
    """Convert observations from a game with resplits, for a policy that knows only two split hands.

    The hand in play is shown as the first of the two if another hand is waiting. Otherwise it is shown as the second,
    and the lowest finished hand as the first.
    """
    is_first = seen["waiting_card"] > 0
    finished = [field for field in seen if field.startswith(("finished_", "doubled_"))]
    kept = {field: seen[field] * (~is_first & field.endswith("_1")) for field in finished}
    return seen | kept | {"hands_waiting": is_first.astype(int)}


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
