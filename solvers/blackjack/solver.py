"""The solver of one round of Blackjack."""

from typing import Any

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError, for_the_caller
from ...games.blackjack.game import Blackjack
from ...games.cards import value_name
from ...games.chart import Chart
from ...games.moves import INSURE, STAND
from ...games.policies.charts import chart_policy
from ...games.policies.policy import Policy
from ..analysis import Analysis
from ..cells import CellSums
from ..hands import all_hands, hand_name
from ..model import Model, NoModel
from ..model_solver import ModelSolver
from ..protocols import HandValues, Shows
from .by_hands import Play, analyse_by_hands
from .charts import solve_blackjack
from .composition import Upcard
from .dealer import by_upcard
from .model import ModelBuilder
from .values import cell_sums, hand_values, named_values


class BlackjackSolver(ModelSolver):
    """The solver of one round of Blackjack.

    Policies are evaluated in the explicit MDP where the rules have one, and otherwise by recursion over the exact cards
    of each hand. That recursion also finds the best strategy chart, on any shoe.
    """

    game: Blackjack

    @property
    def has_model(self) -> bool:
        """Whether the rules have an explicit MDP, which needs the infinite deck and at most two hands."""
        return self.game.counts is None and self.game.max_hands <= 2

    @property
    def regret_from(self) -> str | None:
        return "optimum" if self.game.counts is None else "best chart"

    def build_model(self) -> Model:
        if not self.has_model:
            raise NoModel(
                "blackjack has no transition model P here, because an observation does not show which cards are gone, "
                "and resplits make a million states: use decks=None, and max_hands of 1 or 2"
            )
        return ModelBuilder(self.game).model()

    def analyse(self, policy: Policy, against: Policy | None = None) -> Analysis:
        if self.has_model:
            return super().analyse(policy, against)
        return analyse_by_hands(self.game, Play.of(self.game, policy), Play.of(self.game, against) if against else None)

    def can_follow(self, policy: Policy) -> bool:
        return policy.fits_a_table and (self.has_model or Play.of(self.game, policy).on_split_hands is not None)

    def best_chart(self) -> Chart:
        return solve_blackjack(self.game).chart

    def best_play(self) -> Policy:
        return chart_policy(self.game, self.best_chart(), "optimal")

    def best_value(self) -> float:
        return solve_blackjack(self.game).value

    def composition_value(self) -> float:
        return solve_blackjack(self.game).composition_value

    def dealer_ends(self) -> dict[str, dict[str, float]]:
        return by_upcard([against.dealer_ends() for against in solve_blackjack(self.game).upcards])

    def _cell_sums(self, policy: Policy | None) -> list[CellSums]:
        return cell_sums(self.game, policy)

    def action_values(self) -> list[dict[str, Any]]:
        return [
            {
                "hand": hand_name(all_hands().counts[hand]),
                "upcard": value_name(against.upcard),
                "values": named_values(against, hand),
            }
            for against in solve_blackjack(self.game).upcards
            for hand in np.flatnonzero(against.dealt).tolist()
        ]

    def hand_values(self, hand: list[int], upcard: int, seat: int | None, shows: Shows) -> HandValues:
        if not upcard or seat is not None or shows:
            example = for_the_caller("hand='10,6', upcard=10", "--hand 10,6 --upcard 10")
            raise InputError(f"blackjack takes a hand and one upcard, as in {example}, and no seat")
        return HandValues(hand_values(self.game, hand, upcard))

    def move_values(self, observation: Array, cards: Array) -> dict[int, float]:
        """Return each legal action's value, ignoring other split hands. Insurance is valued alone, as a side bet."""
        seen = self.game.decode(observation)
        against, hand = Upcard(self.game, seen["dealer_upcard"]), all_hands().find(cards)
        if seen["insurance_offered"]:
            return {STAND: 0.0, INSURE: float(against.insurance[hand])}
        return against.move_values(hand)
