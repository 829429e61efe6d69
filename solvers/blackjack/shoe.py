"""The solver of Blackjack over a whole shoe."""

from ...core.progress import Progress
from ...games.blackjack.shoe_game import BlackjackShoe
from ...games.cards import ACE, value_name
from ...games.policies.policy import Policy
from ..protocols import IndexPlay
from ..solver import SeriesSolver
from .count_effects import index_plays, removal_effects
from .counting_policies import hi_lo, perfect


class ShoeSolver(SeriesSolver):
    """The solver of the shoe, which provides the card-counting policies, effects of removal and index plays."""

    game: BlackjackShoe
    policy_names = ("optimal", "hi-lo", "perfect")

    def policy_named(self, name: str) -> Policy:
        if name == "hi-lo":
            return hi_lo(self.game, self.best_play())
        if name == "perfect":
            return perfect(self.game)
        return self.best_play()

    def removal_effects(self) -> dict[str, float]:
        effects = removal_effects(self.game.each_round).tolist()
        return {value_name(value): effect for value, effect in enumerate(effects, ACE)}

    def index_plays(self, progress: Progress | None = None) -> list[IndexPlay]:
        return index_plays(self.game, progress)
