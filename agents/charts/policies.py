"""Charts as policies, and the checks that a chart read from a file is whole and consistent."""

import re
from pathlib import Path

import numpy as np

from ...games.blackjack.chart import HARD, KINDS, PAIR, SOFT, Chart
from ...games.blackjack.game import Blackjack
from ...games.blackjack.shoe_game import BlackjackShoe
from ...games.blackjack.table import DEALER_STANDS, DOUBLE, HIT, SPLIT, STAND, SURRENDER
from ...games.cards import ACE, LIMIT, TEN, value_name
from ...games.compiled import Array
from ...games.errors import InputError
from ...games.game import Game
from ...games.twenty_one.game import TwentyOne, hand_kinds
from ...games.twenty_one.rules import TRICK
from ..fitting import fit
from ..policy import Policy
from .cells import Cells, Legend, code_of
from .labels import upcard_of
from .layouts import Axis, Entry, Reader
from .sheets import Sheet, read_sheets


def _cards_held(text: str) -> int | None:
    match = re.fullmatch(r"([2-4])([ _-]?cards?)?", text)
    return int(match[1]) if match else None


UPCARDS = Axis(
    "the dealer's upcard",
    frozenset(range(ACE, TEN + 1)),
    upcard_of,
    r"dealer('?s)?( (up ?card|card|showing|shows|value))?|up ?card",
    "Hand,2,3,4,5,6,7,8,9,10,A",
    needs_every_cell=True,
)
CARDS_HELD = Axis(
    "the number of cards held",
    frozenset(range(2, TRICK)),
    _cards_held,
    r"(n |num |number of )?cards( held)?|held",
    "Hand,2 cards,3 cards,4 cards",
    needs_every_cell=False,  # some totals cannot be made with some numbers of cards
)
REQUIRED = {HARD: range(9, 18), SOFT: range(13, 20)}
ALL_ROWS = {HARD: range(4, LIMIT + 1), SOFT: range(12, LIMIT + 1), PAIR: range(ACE, TEN + 1)}


def round_of(game: Game) -> Game:
    return game.round if isinstance(game, BlackjackShoe | TwentyOne) else game


def axis_of(game: Game) -> Axis:
    return CARDS_HELD if isinstance(game, TwentyOne) else UPCARDS


def row_name(kind: int, row: int) -> str:
    return f"pair {value_name(row)},{value_name(row)}" if kind == PAIR else f"{KINDS[kind]} {row}"


def chart_policy(game: Game, chart: Chart, name: str, notes: tuple[str, ...] = ()) -> Policy:
    """A chart's play in one round of any game. For Twenty-One its columns are the cards held."""

    def function(observations: Array) -> Array:
        seen, masks = game.columns(observations), game.masks(observations)
        seen = {"pair": 0 * seen["total"], **seen, "dealer_upcard": seen.get("cards", seen["dealer_upcard"])}
        return chart.play(seen, np.pad(masks, ((0, 0), (0, 6))))

    policy = Policy(game, function, name, game.ledger if isinstance(game, Blackjack) else (), notes=notes)
    policy.remake = lambda other: chart_policy(other, chart, name, notes)
    return policy


def _merged(entries: list[Entry], hit_or_stick_only: bool) -> dict[tuple[int, int, int], Entry]:
    merged: dict[tuple[int, int, int], Entry] = {}
    for entry in entries:
        name = row_name(entry.kind, entry.row)
        if entry.kind != PAIR and (SPLIT in entry.moves or not entry.moves):
            raise InputError(f"{entry.place}: {name} is not a pair, so it cannot be split")
        if hit_or_stick_only and (entry.kind == PAIR or entry.moves not in ((STAND,), (HIT,))):
            raise InputError(f"{entry.place}: Twenty-One has only hard and soft totals, and only stick and twist")
        earlier = merged.setdefault((entry.kind, entry.row, entry.column), entry)
        if earlier.moves != entry.moves:
            codes = [code_of(list(one.moves)) or "N" for one in (entry, earlier)]
            raise InputError(f"{entry.place}: {codes[0]} for {name} contradicts {codes[1]} at {earlier.place}")
    return merged


def _assumptions(path: Path, cells: dict[tuple[int, int, int], Entry], game: Game) -> list[str]:
    """What is taken for granted about the cells that are left out, or an error if too many are."""
    axis, rows = axis_of(game), {key[:2] for key in cells}
    for kind, row in [(each, row) for each, totals in REQUIRED.items() for row in totals]:
        if (kind, row) not in rows:
            raise InputError(f"{path} has no row for {row_name(kind, row)}; is it cut off?")
    held = {(soft, total, cards) for total, soft, cards in hand_kinds().tolist()}
    for key in [(*row, column) for row in sorted(rows) for column in sorted(axis.values)]:
        if key not in cells and (axis is UPCARDS or key in held):
            where = f"against {value_name(key[2])}" if axis is UPCARDS else f"with {key[2]} cards"
            raise InputError(f"{path} has no move for {row_name(*key[:2])} {where}; is it cut off?")
    assumed = []
    if left_out := [(kind, row) for kind in REQUIRED for row in ALL_ROWS[kind] if (kind, row) not in rows]:
        moves = {row_name(kind, row): row >= DEALER_STANDS + kind for kind, row in left_out}
        for stands, word in ((False, "hit"), (True, "stand")):
            if names := [name for name, move in moves.items() if move == stands]:
                assumed.append(f"{word} on {', '.join(names)} (no row)")
    if any(entry.moves in ((DOUBLE,), (SURRENDER,)) for entry in cells.values()):
        assumed.append("where a move is not legal and no other is named, stand on hard 17 or soft 18 and up, or hit")
    pairs = {row for kind, row in rows if kind == PAIR}
    for card in (ACE, 8) if pairs else ():
        if card not in pairs:
            raise InputError(f"{path} has rows for pairs, but none for {row_name(PAIR, card)}; is it cut off?")
    if isinstance(game, Blackjack):
        if absent := [row_name(PAIR, card) for card in ALL_ROWS[PAIR] if card not in pairs]:
            assumed.append(f"never split {', '.join(absent)} (no row)" if pairs else "never split (no pair rows)")
        assumed += ["decline insurance"] * (game.insurance != "none")
    return assumed


def _entries(sheets: list[Sheet], game: Game, legend: Legend, path: Path) -> list[Entry]:
    axis = axis_of(game)
    cells = Cells(legend, getattr(game, "double_after_split", True), twists=True)
    try:
        return Reader(axis, Cells(legend, cells.double_after_split, axis is CARDS_HELD)).entries(sheets)
    except InputError as error:
        try:
            Reader(UPCARDS if axis is CARDS_HELD else CARDS_HELD, cells).entries(sheets)[0]
        except (InputError, IndexError):
            raise error from None
        raise InputError(
            f"{path} is a chart for {'Blackjack' if axis is CARDS_HELD else 'Twenty-One'}, not for {game.name}"
        ) from None


def read_chart(path: Path, game: Game, legend: Legend = None) -> Policy:
    rules = round_of(game)
    cells = _merged(_entries(read_sheets(path), rules, legend, path), isinstance(rules, TwentyOne))
    assumed, chart = _assumptions(path, cells, rules), Chart()
    for place, entry in cells.items():
        chart.write(*place, entry.moves)
    notes = (f"{path}: assumed {'; '.join(assumed)}",) if assumed else ()
    return fit(chart_policy(rules, chart, path.name, notes), game)
