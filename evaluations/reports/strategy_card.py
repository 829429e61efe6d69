"""A printable strategy card, with each seat's play at Twenty-One."""

from pathlib import Path

from ...core.errors import InputError
from ...core.files import write_file
from ...games.cards import LIMIT
from ...games.policies.built_in import baseline
from ...solvers.protocols import SeatCard, SolvesSeats
from ..scoring.policy_value import score
from ..simulation.sampling import SimulationBudget
from ..solving.solution import Solution
from ..text_table import TextTable, signed
from .templating import render_page

KEY = (
    "Stick on this total or more, and twist below it. The number in brackets is for a hand with an Ace that counts 11."
)


def _cell(hard: int, soft: int) -> str:
    if min(hard, soft) > LIMIT:
        return "always twist"
    return "{} ({})".format(*("never" if total > LIMIT else total for total in (hard, soft)))


def card_tables(card: SeatCard, players: int) -> list[TextTable]:
    """Return a text table for each seat of the card, giving the totals on which to stick."""
    return [
        TextTable(
            f"Seat {seat}" + (", the dealer" if seat == players - 1 else ", on the dealer's left" if seat == 0 else ""),
            ("Before your turn", *(f"{held} cards" for held in next(iter(lines.values())))),
            [(line, *(_cell(*totals) for totals in by_cards.values())) for line, by_cards in lines.items()],
        )
        for seat, lines in card.sticks_from.items()
    ]


def write_card(solution: Solution, path: Path) -> None:
    """Write an HTML strategy card for a solution of Twenty-One, with its value. Other games raise `InputError`."""
    solver, env = solution.solver, solution.env
    if not solution.evaluation.objective.is_plain:
        raise InputError("a card of each seat's play is made with no gamma or utility: save a chart or a picture")
    if not isinstance(solver, SolvesSeats):
        raise InputError(
            f"a card of each seat's play is for twenty-one, not {env.game.name}: save a chart or a picture"
        )
    card = solver.seat_card()
    own, rule = score([card.policy, baseline("dealer", env.game)], env, SimulationBudget()).each
    worth = (
        f"By this card a round is worth {signed(own.value, 4)}. The best play makes {signed(solution.value, 4)}, "
        f"and sticking at 17 makes {signed(rule.value, 4)} ({own.method})."
    )
    tables = card_tables(card, env.game.options()["players"])
    write_file(
        path, render_page("reports/strategy_card.html", title=env.caption(), key=KEY, tables=tables, worth=worth)
    )
