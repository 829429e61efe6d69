"""A counter's guide to one set of rules."""

from dataclasses import dataclass
from typing import Any

from ..agents.charts.policies import row_name
from ..games.cards import value_name
from ..games.game import Game
from ..games.moves import INSURE, MOVES
from ..solvers.analysis import ANY_HAND
from ..solvers.solver import solver_for
from .sampling import Progress
from .tables import TextTable, signed


@dataclass(frozen=True)
class CountingGuide:
    removal_effects: dict[str, float]
    index_plays: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return vars(self)

    def tables(self) -> list[TextTable]:
        removals = [(card, signed(effect)) for card, effect in self.removal_effects.items()]
        plays = [
            (one["hand"], one["upcard"], one["below"], one["above"], signed(one["true_count"], 1))
            for one in self.index_plays
        ]
        return [
            TextTable("The effect of removing one card", ("Card", "Change in value"), removals),
            TextTable("Where the best play changes", ("Hand", "Upcard", "Below", "Above", "True count"), plays),
        ]


def counting_guide(game: Game, progress: Progress | None = None) -> CountingGuide | None:
    """None for a game in which there is nothing to count."""
    solver = solver_for(game)
    effects = solver.removal_effects()
    if not effects:
        return None
    plays = [
        {
            "hand": "any" if play.hand == ANY_HAND else row_name(*play.hand),
            "upcard": value_name(play.upcard),
            "below": "decline" if play.above == INSURE else MOVES[play.below],
            "above": MOVES[play.above],
            "true_count": play.true_count,
        }
        for play in sorted(solver.index_plays(progress), key=lambda play: (play.hand, (play.upcard - 2) % 10))
    ]
    return CountingGuide(effects, plays)
