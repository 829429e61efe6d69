"""Evaluating a policy for resplits with the ledger in the model of `ledger=False`, if it ignores what is past."""

from dataclasses import replace

import numpy as np

from ...core.compiled import Array
from ...games.blackjack.adapters import with_ledger, without_ledger
from ...games.blackjack.game import Blackjack
from ...games.moves import INSURE
from ...games.policies.policy import Policy
from ..analysis import TIE, Analysis
from ..model import Model, TrueValues


class WithoutLedger:
    """The `model` of the game `compact`, which has `ledger=False`, as it serves the same rules with the ledger."""

    def __init__(self, game: Blackjack, compact: Blackjack, model: Model) -> None:
        self.game, self.compact, self.model = game, compact, model
        self._seen = with_ledger(compact, compact.columns(model.observations))
        self.observations = game.rows(**self._seen).astype(np.int64)
        """For each of the model's states, one of the observations with the ledger that it stands for."""

    def played(self, policy: Policy) -> Array | None:
        """Return a policy's action probabilities in the model's states, or None if they may depend on the past."""
        if policy.original is not None:
            return policy.original.table.played_at(self.model.observations)
        if not policy.fits_a_table:
            return None
        table = policy.table
        played = table.played_at(self.observations)
        if self.game.ledger_fields <= policy.ignores:
            return played
        seen = without_ledger(self.game, self.game.columns(table.states.observations))
        states = self.compact.all_states().numbers(self.compact.rows(**seen))
        return played if np.allclose(played[states], table.played, rtol=0, atol=TIE) else None

    def analyse(self, played: Array, against: Array | None = None) -> Analysis:
        """Evaluate a policy. A decision stands for any finished hands, so its observation shows none."""
        analysis = self.model.analyse(played, against)
        shown = {field: column for field, column in self._seen.items() if not field.startswith("finished_")}
        decisions = replace(analysis.decisions, observations=self.game.rows(**shown).astype(np.int64))
        return Analysis(analysis.value, analysis.optimum, decisions)

    def true_values(self) -> TrueValues:
        """Return the model, for the decisions whose values are the same in both games: those with nothing past."""
        insures = np.array([move == INSURE for move, _ in self.game.meanings])
        return TrueValues(self.model, self.observations, self._seen["finished_1"] == 0, ~insures)
