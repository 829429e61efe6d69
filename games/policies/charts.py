"""Converting a strategy chart to a policy, and a policy to a strategy chart."""

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ..chart import ALL_ROWS, UPCARD_ORDER, Chart, ChartAxes, cell_of, total_row
from ..game import Game
from ..moves import DEALER_STANDS, DOUBLE, HIT, MOVES, STAND, SURRENDER
from .policy import Policy


def axes_of(game: Game) -> ChartAxes:
    """Return the columns, labels and moves of a game's strategy chart, or raise `InputError` if it has no chart."""
    if game.chart_axes is None:
        raise InputError(f"a policy for the {game.name} has no chart")
    return game.chart_axes


def _with_zeros(game: Game, observations: Array, *fields: str) -> dict[str, Array]:
    """Split a batch of observations by field, adding zeros for any of `fields` that the game does not have."""
    return dict.fromkeys(fields, np.zeros(len(observations), int)) | game.columns(observations)


def _for_a_chart(game: Game, observations: Array) -> dict[str, Array]:
    """Split a batch of observations by field, with the field of the chart's columns as `dealer_upcard`."""
    seen = _with_zeros(game, observations, "pair")
    return seen | {"dealer_upcard": seen[(game.round.chart_axes or ChartAxes()).field_name]}


def cells_of(game: Game, observations: Array) -> tuple[Array, Array, Array]:
    """Return each observation's place in the strategy chart, as three arrays: hard, soft or pair; row; and column."""
    return cell_of(_for_a_chart(game, observations))


def chart_policy(game: Game, chart: Chart, name: str, notes: tuple[str, ...] = ()) -> Policy:
    """Return the policy that plays by `chart`. A game that has no chart is refused."""
    axes_of(game)  # refuses a game that has no chart

    def function(observations: Array) -> Array:
        return chart.play(_for_a_chart(game, observations), np.pad(game.masks(observations), ((0, 0), (0, len(MOVES)))))

    policy = Policy(game, function, name, game.ledger_fields, notes=notes)
    policy.preferences = lambda observations: chart.preferences(_for_a_chart(game, observations), len(game.actions))
    policy.remake = lambda other: chart_policy(other, chart, name, notes)
    return policy


def upcard_chart(policy: Policy) -> Chart:
    """Return the chart of a policy's likeliest moves on unsplit, uninsured hands, against each upcard."""
    game, table = policy.game, policy.table
    observations = table.states.observations
    seen = _with_zeros(game, observations, "pair", "two_cards", "insured", "was_split")
    moves = np.array(axes_of(game).moves)[table.played.argmax(axis=1)]
    is_plain = game.masks(observations)[:, HIT] & (seen["insured"] == 0) & (seen["was_split"] == 0)
    cells = np.column_stack(cell_of(seen))

    def moves_by_cell(rows: Array) -> dict[tuple[int, ...], int]:
        return dict(zip(map(tuple, cells[rows].tolist()), moves[rows].tolist(), strict=True))

    on_two_cards = moves_by_cell(is_plain & (seen["two_cards"] > 0))
    on_more = moves_by_cell(is_plain & (seen["two_cards"] == 0))
    chart = Chart()
    for kind, rows in ALL_ROWS.items():
        for row in rows:
            total_kind, total = total_row(kind, row)
            for upcard in UPCARD_ORDER:
                later = on_more.get((total_kind, total, upcard), HIT if total < DEALER_STANDS else STAND)
                move = on_two_cards.get((kind, row, upcard), later)
                chart.write(kind, row, upcard, [move, later] if move in (DOUBLE, SURRENDER) else [move])
    return chart
