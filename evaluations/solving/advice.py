"""The value of each move on one given hand, as `twentyone solve --hand` prints it."""

from dataclasses import dataclass
from typing import Any

from ...core.errors import InputError, for_the_caller
from ...envs.common.card_env import CardEnv
from ...games.cards import LIMIT, VALUES, parse_ranks
from ...solvers.protocols import HandValues, Shows, SolvesHands
from ...solvers.solver import solver_for
from ..text_table import TextTable, around, signed


@dataclass(frozen=True)
class Advice:
    """Advice on one hand: each move's value and the best move, as text or JSON."""

    hand: str
    upcard: str | None
    found: HandValues
    caption: str
    """A description of the players and the rules."""

    @property
    def best(self) -> str:
        return max(self.found.values, key=self.found.values.__getitem__)

    @property
    def method(self) -> str:
        if self.found.fallback_note:
            return "solved on the infinite deck"
        return "simulated" if self.found.rounds else "exact"

    @property
    def notes(self) -> list[str]:
        return [self.found.fallback_note] if self.found.fallback_note else []

    @property
    def in_words(self) -> str:
        """The advice as a sentence, with the probabilities of winning in Twenty-One."""
        chances, best = self.found.chances, self.best
        if len(self.found.values) == 1:
            return f"{best.capitalize()}: there is no other move."
        if not chances:
            return f"{best.capitalize()}."
        (other,) = set(chances) - {best}
        if not any(chances.values()):
            return "You cannot win this round, whatever you do."
        about = "" if self.method == "exact" else "about "
        return (
            f"{best.capitalize()}. You win {about}{chances[best]:.1%} of the time if you {best}, and "
            f"{chances[other]:.1%} if you {other}. A shared win counts as a win."
        )

    def to_dict(self) -> dict[str, Any]:
        values, margins = self.found.values, self.found.margins
        content: dict[str, Any] = {"hand": self.hand, "upcard": self.upcard, "value": values[self.best]}
        content |= {"method": self.method, "best": self.best, "action_values": values}
        if self.found.chances:
            content |= {"chances": self.found.chances, "advice": self.in_words, "rounds": self.found.rounds}
            content["interval"] = around(values[self.best], margins[self.best]) if margins else None
        return content

    def tables(self) -> list[TextTable]:
        values, margins = self.found.values, self.found.margins
        title = f"{self.hand} v {self.upcard}" if self.upcard else self.hand
        rows = []
        for move, value in values.items():
            shown = f"{signed(value, 4)} ± {margins[move]:.4f}" if margins else signed(value, 9)
            rows.append((move, shown, "best" if move == self.best else ""))
        if not self.found.chances:
            return [TextTable(title, (), rows)]
        in_words = TextTable(f"{title} at {self.caption}", (), [(self.in_words,)])
        return [in_words, TextTable(f"Values ({self.method})", (), rows)]


def advise(env: CardEnv, hand: object, upcard: object = None, seat: int | None = None, shows: Shows = ()) -> Advice:
    """Return each move's value on a hand such as "10,6". If the dealer peeks, values assume that it has no natural.

    In Twenty-One, `shows` has each earlier seat's number of cards, or "bust".
    """
    ranks, upcards = parse_ranks(hand), VALUES[parse_ranks(() if upcard is None else upcard)].tolist()
    if len(ranks) < 2 or len(upcards) > 1:
        example = for_the_caller("hand='10,6'", "--hand 10,6")
        raise InputError(f"give a hand of at least two cards, as in {example}, and at most one upcard")
    if VALUES[ranks].sum() > LIMIT:
        raise InputError(f"the hand {hand} is bust")
    env = env.round_env()
    solver = solver_for(env.game, env.opponents)
    if not isinstance(solver, SolvesHands):
        raise InputError(f"single hands are solved for blackjack and twenty-one, not for {env.game.name}")
    found = solver.hand_values(ranks, sum(upcards), seat, shows)
    return Advice(str(hand), None if upcard is None else str(upcard), found, env.caption())
