"""A printable summary of Twenty-One strategy: the totals on which each seat should stick."""

from pathlib import Path

from ...core.errors import InputError
from ...core.files import write_file
from ...games.cards import LIMIT
from ...games.policies.built_in import baseline
from ...solvers.protocols import Lines, SolvesSeats
from ..scoring.policy_value import score
from ..simulation.sampling import SimulationBudget
from ..solving.solution import Solution
from ..text_table import TextTable, signed
from .templating import render_page


def _cell(hard: int, soft: int) -> str:
    if min(hard, soft) > LIMIT:
        return "always twist"
    return "{} ({})".format(*("never" if total > LIMIT else total for total in (hard, soft)))


def _seat_table(seat: int, lines: Lines, players: int) -> TextTable:
    """Return a text table of the totals on which `seat` sticks, by what happened before its turn and cards held."""
    place = {0: ", on the dealer's left", players - 1: ", the dealer"}.get(seat, "")
    header = ("Before your turn", *(f"{held} cards" for held in next(iter(lines.values()))))
    rows = [(line, *(_cell(*totals) for totals in by_cards.values())) for line, by_cards in lines.items()]
    return TextTable(f"Seat {seat}{place}", header, rows)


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
    tables = [_seat_table(seat, lines, env.game.options()["players"]) for seat, lines in card.sticks_from.items()]
    values = {"own": signed(own.value, 4), "best": signed(solution.value, 4), "rule": signed(rule.value, 4)}
    page = render_page("reports/strategy_card.html", title=env.caption(), tables=tables, method=own.method, **values)
    write_file(path, page)
