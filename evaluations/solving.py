"""`solve`: the best way to play, with what it is worth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..agents.baselines import built_in
from ..agents.charts.policies import round_of
from ..agents.loading import DEFAULT_ENV
from ..agents.policy import Policy
from ..core.compiled import Array
from ..core.errors import InputError
from ..envs.making import EnvLike, make_env
from ..envs.single import CardEnv
from ..games.blackjack.chart import Chart
from ..games.blackjack.game import Blackjack
from ..games.blackjack.table import MOVES
from ..games.cards import ACE, LIMIT, TEN, VALUES, parse_ranks, value_name
from ..games.twenty_one.game import TwentyOne
from ..solvers.charts import solve_blackjack
from ..solvers.composition import Upcard
from ..solvers.dealer import ENDS, infinite_deck_ends
from ..solvers.hands import all_hands, hand_name
from ..solvers.response import seat_against
from ..solvers.showdown import is_exact
from .charting import UPCARD_ORDER, chart_of, chart_rows
from .exact import reference_of
from .result import Evaluation
from .sampling import SimulationBudget
from .scoring import score
from .tables import TextTable, interval_text, notes_html, notes_text, signed
from .values import cell_values


@dataclass(frozen=True, repr=False)
class Solution:
    """The best policy for one round: the optimum, the best chart, or the best response to the opponents."""

    env: CardEnv
    evaluation: Evaluation
    chart: Chart

    @property
    def policy(self) -> Policy:
        return self.evaluation.policy

    @property
    def value(self) -> float:
        return self.evaluation.value

    @property
    def method(self) -> str:
        return self.evaluation.method

    @property
    def composition_value(self) -> float | None:
        """In Blackjack, the value of the best play for the very cards held (CDZ-)."""
        game = self.env.game
        return solve_blackjack(game).composition_value if isinstance(game, Blackjack) else None

    @property
    def by_seat(self) -> dict[int, float]:
        game = self.env.game
        if not isinstance(game, TwentyOne) or not is_exact(game):
            return {}
        seats = [seat_against(game, seat, self.env.opponents) for seat in game.seats]
        return {seat.seat: seat.value(seat.best) for seat in seats}

    @property
    def dealer(self) -> dict[str, dict[str, float]]:
        """By upcard, how the dealer's hand ends, with only the upcard out of the shoe and no peek."""
        game = self.env.game
        if isinstance(game, TwentyOne):
            return {}
        ends: Any = infinite_deck_ends(False).sum(axis=1)
        if isinstance(game, Blackjack):
            ends = [against.dealer_ends() for against in solve_blackjack(game).upcards]
        return {value_name(up): dict(zip(ENDS, ends[up - 1].tolist(), strict=True)) for up in UPCARD_ORDER}

    def action_values(self) -> list[dict[str, Any]]:
        """In Blackjack, by two-card hand and upcard. In the other games, by cell of the chart."""
        game = self.env.game
        if not isinstance(game, Blackjack):
            column = "cards" if isinstance(game, TwentyOne) else "upcard"
            cells = cell_values(self.env).items()
            return [
                {"total": row, "soft": bool(kind), column: at, "values": values} for (kind, row, at), values in cells
            ]
        return [
            {
                "hand": hand_name(all_hands().counts[hand]),
                "upcard": value_name(against.upcard),
                "values": _named(against, hand),
            }
            for against in solve_blackjack(game).upcards
            for hand in np.flatnonzero(against.dealt).tolist()
        ]

    def to_dict(self) -> dict[str, Any]:
        game, result = self.env.game, self.evaluation
        header, *rows = chart_rows(game, self.chart)
        return {
            "game": game.name,
            "rules": game.options(),
            **result.other_players,
            **{name: getattr(result, name) for name in ("value", "method", "rounds", "interval")},
            **{name: getattr(self, name) for name in ("composition_value", "by_seat", "dealer")},
            "chart": {label: dict(zip(header[1:], cells, strict=True)) for label, *cells in rows},
            "action_values": self.action_values(),
            "notes": result.all_notes(),
        }

    def tables(self) -> list[TextTable]:
        result = self.evaluation
        rows = [(f"Value of the {result.regret_from or 'policy'}", f"{signed(self.value, 9)} ({self.method})")]
        if result.interval:
            rows.append(("95% interval", interval_text(result.interval)))
        if self.composition_value is not None:
            rows.append(("Playing by the very cards (CDZ-)", signed(self.composition_value, 9)))
        rows += [(f"From seat {seat}", signed(value, 9)) for seat, value in self.by_seat.items()]
        header, *chart = chart_rows(self.env.game, self.chart)
        tables = [
            TextTable(f"One round of {self.env.game.name}, solved ({result.rules})", (), rows),
            TextTable("Chart", header, chart),
        ]
        dealer = [(upcard, *(f"{chance:.4f}" for chance in ends.values())) for upcard, ends in self.dealer.items()]
        return tables + [TextTable("How the dealer ends", ("Upcard", *ENDS), dealer)] * bool(dealer)

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables()) + notes_html(self.evaluation.all_notes())

    def __repr__(self) -> str:
        return str(self.tables()[0]) + notes_text(self.evaluation.all_notes())


def round_env(env: CardEnv) -> CardEnv:
    """For the shoe, a round off the top. For a match, a round from any seat."""
    game = round_of(env.game)
    if game.name == env.game.name:
        return env
    made = make_env(game.name, **game.options())
    if isinstance(game, TwentyOne) and len(env.opponents):
        made.opponents, made.other_players = env.opponents, env.other_players
    return made


def solve(env: EnvLike = DEFAULT_ENV, **options: Any) -> Solution:
    """Solve one round of `env`: an instance, or an id with its `options`."""
    asked = make_env(env, **options)
    made = round_env(asked)
    policy = built_in("optimal", made.game, made.opponents).snapshot()
    if isinstance(made.game, Blackjack):
        solved = solve_blackjack(made.game)
        result, chart = Evaluation.of(policy, made, reference_of(made.game)), solved.chart
        result.value = result.optimum = solved.value
    else:
        result, chart = score([policy], made, SimulationBudget()).evaluations[0], chart_of(policy)
    if made is not asked:
        result.notes.append(
            f"this is the best play for one round, and that round's value, not the whole {asked.game.name}'s"
        )
    return Solution(made, result, chart)


def _named(against: Upcard, hand: int) -> dict[str, float]:
    if hand == against.natural:  # it takes no card
        return {
            "stand": against.game.natural_pays * (1 - float(against.dealer_natural[hand]) * (not against.game.peek))
        }
    return {MOVES[move]: value for move, value in against.move_values(hand).items()}


def hand_values(game: Blackjack, hand: object, upcard: object) -> dict[str, float]:
    """Each legal move's value on a hand such as `"10,6"`. With a peek, given that the dealer has no natural."""
    cards, upcards = VALUES[parse_ranks(hand)], VALUES[parse_ranks(upcard)]
    if len(cards) < 2 or len(upcards) != 1:
        raise InputError("give a hand of at least two cards and one upcard, as in --hand 10,6 --upcard 10")
    if cards.sum() > LIMIT:
        raise InputError(f"the hand {hand} is bust")
    counts: Array = np.bincount(cards, minlength=TEN + 1)[ACE:]
    if game.counts is not None:
        for index in np.flatnonzero(counts + (np.arange(ACE, TEN + 1) == upcards[0]) > game.counts).tolist():
            raise InputError(f"the shoe has only {game.counts[index]} cards of value {value_name(index + 1)}")
    return _named(Upcard(game, int(upcards[0])), all_hands().find(counts))
