"""What playing to the tally is worth in a match of Twenty-One."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...envs.common.card_env import CardEnv
from ...games.moves import TWIST
from ...games.policies.policy import Policy
from ...solvers.protocols import MatchPlay, SolvesMatches
from ...solvers.solver import solver_for
from ...solvers.twenty_one.match import TO_THE_TALLY
from ..simulation.sampling import Progress
from ..text_table import TextTable, percent, signed

_CALLED = {
    TO_THE_TALLY: "to-the-tally, which watches the score",
    "optimal": "optimal, the best for each round alone",
    "dealer": "stick-17, the documented rule",
}
_LEADS, _ROUNDS_LEFT = range(-2, 3), (1, 2, 3, 5)


@dataclass(frozen=True)
class MatchGuide:
    env: CardEnv
    play: MatchPlay
    policy: Policy | None

    @property
    def gain(self) -> float | None:
        return self.play.values[TO_THE_TALLY] - self.play.values["optimal"] if self.policy else None

    @property
    def notes(self) -> list[str]:
        unseen = [] if self.env.is_compiled else ["opponents who read the tally are taken to stick at 17"]
        return self.play.notes + unseen

    def to_dict(self) -> dict[str, Any]:
        is_exact = self.play.solved == self.env.game.round
        method = "exact" if is_exact else "solved on the infinite deck"
        return {"match": {"values": self.play.values, "gain": self.gain, "method": method, "notes": self.notes}}

    def tables(self) -> list[TextTable]:
        if self.policy is None or self.gain is None:
            return []
        counts_wins = self.play.solved.options()["reward"] == "tally"
        rows = [
            (_CALLED[name], percent(value) if counts_wins else signed(value))
            for name, value in self.play.values.items()
        ]
        more = f"{1000 * self.gain:.1f} more matches in 1,000" if counts_wins else signed(self.gain)
        header = ("Policy", "Matches won, alone or shared" if counts_wins else "Value of a match")
        title = f"A whole match, exactly ({self.play.solved.table_in_words})"
        return [TextTable(title, header, [*rows, ("Watching the score gains", more)]), self._by_score(self.policy)]

    def _by_score(self, policy: Policy) -> TextTable:
        game = self.env.game
        rounds, totals = game.options()["rounds"], np.arange(12, 21)
        opponents_tallies = [field for field in game.fields if field.startswith("tally_left")]
        upcard = 0 if "dealer_upcard" in game.hidden_fields else 10

        def sticks_from(left: int, lead: int) -> str:
            if abs(lead) > rounds - left:
                return ""
            sheet = {"round": rounds - left, "tally": max(lead, 0), **dict.fromkeys(opponents_tallies, max(-lead, 0))}
            twists = policy(game.rows(total=totals, cards=2, dealer_upcard=upcard, **sheet))[:, TWIST] > 0
            return str(totals[twists].max(initial=totals[0] - 1) + 1)

        rows = [[str(left), *(sticks_from(left, lead) for lead in _LEADS)] for left in _ROUNDS_LEFT if left <= rounds]
        header = ["Rounds left", *(f"{abs(n)} {'ahead' if n > 0 else 'behind'}" if n else "level" for n in _LEADS)]
        title = "The hard total on which seat 0 sticks with two cards" + (", against a 10" if upcard else "")
        return TextTable(title, header, rows)


def match_guide(env: CardEnv, progress: Progress | None = None) -> MatchGuide | None:
    """None for a game that keeps no tally."""
    solver = solver_for(env.game, env.opponents)
    if not isinstance(solver, SolvesMatches):
        return None
    play = solver.match_play(progress)
    return MatchGuide(env, play, solver.policy_named(TO_THE_TALLY) if play.values else None)
