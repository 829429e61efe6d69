"""The solver of one round of Blackjack."""

from typing import Any

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError, for_the_caller
from ...games.blackjack.game import Blackjack
from ...games.cards import value_name
from ...games.chart import Chart, cell_of
from ...games.moves import INSURE, MOVES, STAND
from ...games.policies.charts import chart_policy
from ...games.policies.policy import Policy
from ..analysis import Analysis, Decisions
from ..chart_values import CellSums
from ..hands import CARD_VALUES, all_hands, hand_name, value_counts
from ..model import Model, NoModel, TrueValues
from ..model_solver import ModelSolver
from ..protocols import HandValues, Shows
from .by_hands import Play, analyse_by_hands
from .charts import hand_observations, solve_blackjack
from .composition import UpcardValues
from .dealer import by_upcard
from .model import ModelBuilder
from .without_ledger import WithoutLedger


def _named_values(against: UpcardValues, hand: int) -> dict[str, float]:
    """Return each legal move's value, by the move's name, on the hand whose index is `hand`."""
    if hand == against.natural:  # it takes no card
        push = 0.0 if against.game.peek else float(against.dealer_natural[hand])
        return {"stand": against.game.natural_pays * (1 - push)}
    return {MOVES[move]: value for move, value in against.move_values(hand).items()}


class BlackjackSolver(ModelSolver):
    """The solver of one round of Blackjack.

    Policies are evaluated in the explicit MDP where the rules have one, and otherwise by recursion over the exact cards
    of each hand. That recursion also finds the best strategy chart, on any shoe. With resplits on the infinite deck,
    the MDP of `ledger=False` serves for a policy that looks at its waiting hands, but not at what is past.
    """

    game: Blackjack

    @property
    def has_model(self) -> bool:
        """Whether the rules have an explicit MDP, which needs the infinite deck, and no ledger of resplits."""
        return self.game.counts is None and (self.game.max_hands <= 2 or not self.game.ledger)

    @property
    def regret_from(self) -> str | None:
        return "optimum" if self.game.counts is None else "best chart"

    def build_model(self) -> Model:
        if not self.has_model:
            why, remedy = "the ledger of resplits makes too many states", "ledger=False, or max_hands of 1 or 2"
            if self.game.counts is not None:
                why = "an observation does not show which cards are gone"
                remedy = "decks=None, with ledger=False" if self.game.max_hands > 2 else "decks=None"
            raise NoModel(f"blackjack has no transition model P here, because {why}: use {remedy}")
        return ModelBuilder(self.game).model()

    @property
    def _without_ledger(self) -> WithoutLedger:
        compact = self.game.other_form
        assert compact is not None
        return WithoutLedger(self.game, compact, BlackjackSolver(compact).model())

    def _follows_by_hands(self, *policies: Policy) -> bool:
        return all(policy.fits_a_table and Play.of(self.game, policy).on_split_hands for policy in policies)

    def _played_without_ledger(self, *policies: Policy) -> list[Array]:
        """Return each policy's play in the model of `ledger=False`, or nothing unless that model suits them all."""
        if self.game.other_form is None:
            return []
        played = [one for one in map(self._without_ledger.played, policies) if one is not None]
        return played if len(played) == len(policies) else []

    def analyse(self, policy: Policy, against: Policy | None = None) -> Analysis:
        if self.has_model:
            return super().analyse(policy, against)
        policies = [policy, against] if against else [policy]
        plays = [Play.of(self.game, one) for one in policies]
        if not all(play.on_split_hands for play in plays) and (played := self._played_without_ledger(*policies)):
            return self._without_ledger.analyse(*played)
        return analyse_by_hands(self.game, *plays)

    def can_follow(self, *policies: Policy) -> bool:
        if self.has_model:
            return super().can_follow(*policies)
        return self._follows_by_hands(*policies) or bool(self._played_without_ledger(*policies))

    def true_values(self, policy: Policy) -> TrueValues:
        if not self.has_model and self._played_without_ledger(policy):
            return self._without_ledger.true_values()
        return super().true_values(policy)

    def decisions_by_hand(self) -> Decisions:
        """Return the decisions on unsplit hands. The values of a split hand depend on the player's other hands too."""
        decisions = self.random_play().decisions
        return decisions.where(self.game.columns(decisions.observations)["was_split"] == 0)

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
        """Return the weighted hand values against each upcard, to be averaged into a strategy chart's cells.

        They are the state values of `policy` or, if that is None, the action values under the best chart. The hands are
        the unsplit two-card ones, weighted by the deal, and three-card ones for hard 20 and for 21.
        """
        game, solved, observed, hands = self.game, solve_blackjack(self.game), hand_observations(self.game), all_hands()
        is_high = (hands.cards == 3) & ((hands.total == 21) | ((hands.total == 20) & ~hands.soft))
        listed = np.flatnonzero(observed.decides[: len(hands.total)] & ((hands.cards == 2) | is_high))
        sums = []
        for against in solved.upcards:
            observations = observed.against(against.upcard)
            played = observed.charted(solved.chart, observations)
            if policy is not None:
                unsplit = game.columns(observations)["was_split"] == 0
                played[unsplit] = policy.played(observations[unsplit])
            q, values = against.follow(observed.plan(played))
            seen = game.columns(observations[observed.row[listed]])
            weight = np.append(against.dealt, np.zeros(len(hands.total)))[listed]
            weight += is_high[listed] & (against.chance > 0)
            worth = np.where(against.legal[listed], q[listed], np.nan) if policy is None else values[listed, None]
            sums.append(CellSums(cell_of(seen), weight * against.in_play[listed], weight[:, None] * worth))
        return sums

    def action_values(self) -> list[dict[str, Any]]:
        rows = []
        for against in solve_blackjack(self.game).upcards:
            for hand in np.flatnonzero(against.dealt).tolist():
                name, values = hand_name(all_hands().counts[hand]), _named_values(against, hand)
                rows.append({"hand": name, "upcard": value_name(against.upcard), "values": values})
        return rows

    def hand_values(self, hand: list[int], upcard: int, seat: int | None, shows: Shows) -> HandValues:
        """Return each move's value on a hand, conditional on no dealer natural if the dealer peeks for one."""
        if not upcard or seat is not None or shows:
            example = for_the_caller("hand='10,6', upcard=10", "--hand 10,6 --upcard 10")
            raise InputError(f"blackjack takes a hand and one upcard, as in {example}, and no seat")
        counts, shoe = value_counts(hand), self.game.counts
        if shoe is not None and (too_few := counts + (upcard == CARD_VALUES) > shoe).any():
            index = int(too_few.argmax())
            raise InputError(f"the shoe has only {shoe[index]} cards of value {value_name(index + 1)}")
        return HandValues(_named_values(UpcardValues(self.game, upcard), all_hands().find(counts)))

    def move_values(self, observation: Array, cards: Array) -> dict[int, float]:
        """Return each legal action's value, ignoring other split hands. Insurance is valued alone, as a side bet."""
        seen = self.game.decode(observation)
        against, hand = UpcardValues(self.game, seen["dealer_upcard"]), all_hands().find(cards)
        if seen["insurance_offered"]:
            return {STAND: 0.0, INSURE: float(against.insurance[hand])}
        return against.move_values(hand)
