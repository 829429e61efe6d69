"""Decoding a chart's entries: which hands each label covers, and which moves each cell gives them."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from ....core.errors import InputError, for_the_caller
from ....games.cards import ACE, LIMIT, TEN, value_name
from ....games.chart import CHOICES, HARD, KINDS, PAIR, SOFT, Cell, total_row
from ....games.moves import HIT, SPLIT, STAND, SURRENDER
from ..parsing.cells import NO, YES, Cells, code_of
from ..parsing.labels import LOWEST_HARD, LOWEST_SOFT, SURRENDERS, LabelError, Rows, bare_label, hand_of, rows_of
from ..parsing.sheets import quoted
from .entries import CARDS_HELD, Axis, ChartEntry

_HIGHEST_BUST = LIMIT + TEN


@dataclass(frozen=True)
class Choice:
    """A cell's moves in order of preference, and the cell's place in the file."""

    moves: tuple[int, ...]
    place: str = field(compare=False)


def row_name(kind: int, row: int) -> str:
    """Return the name of a chart's row for a message, such as `hard 16` or `pair 8,8`."""
    return f"pair {value_name(row)},{value_name(row)}" if kind == PAIR else f"{KINDS[kind]} {row}"


class LabelReader:
    """Reads each row label in the context of the chart's other labels: soft 7 is A,7 only if no soft row is a total."""

    def __init__(self, entries: list[ChartEntry]) -> None:
        self.notes: set[str] = set()
        labels = {(entry.label, entry.section) for entry in entries}
        hands = {hand for label, section in labels if (hand := hand_of(label, section))}
        soft = {row for kind, row in hands if kind == SOFT}
        self.soft_by_card = bool(soft) and max(soft) <= TEN
        self.has_soft_totals = bool(soft) and max(soft) >= LOWEST_SOFT
        # 22 is a pair of 2s, unless the totals count on past it.
        self.has_busts = any(label == "23" for label, _ in labels)
        self.pair_numbers = {int(label) for label, section in labels if section == PAIR and _is_number(label)}
        self.pairs_by_total = any(ACE + TEN < number < LIMIT for number in self.pair_numbers)

    def rows(self, label: str, section: int | None) -> Rows | None:
        """Return HARD, SOFT or PAIR and the totals or pair cards that a label covers, or None if they cannot occur."""
        if section == PAIR and _is_number(label):
            label = self._pair(int(label)) or label
        elif self.has_busts and _is_number(label) and LIMIT < int(label) <= _HIGHEST_BUST:
            return None
        kind, row = hand_of(label, section) or (None, 0)
        if kind == SOFT and self.soft_by_card and row >= ACE:
            self.notes.add("soft rows name the card beside the Ace")
            label = f"soft {row + ACE + TEN}"
        elif (kind == SOFT and self.has_soft_totals and row < LOWEST_SOFT) or (kind == HARD and row < 2):
            return None
        rows = rows_of(label, section)
        if rows is None:
            raise LabelError("is not a hand, such as 16, A7 or 8,8")
        return rows

    def _pair(self, number: int) -> str | None:
        """Return the label of the pair whose total is `number`, or None if this chart labels pairs by their card."""
        if not self.pairs_by_total:
            if self.pair_numbers - {2} == {4, 6, 8, 10}:
                raise LabelError("could be a pair's card or its total: write pairs like 4,4")
            return None
        if number % 2 == 1 or not 2 <= number <= 2 * (ACE + TEN):
            raise LabelError("is not the total of a pair, as the other pairs' labels are")
        self.notes.add("pair rows name the pair's total")
        return f"pair {number // 2}"


def _is_number(label: str) -> bool:
    return label.isascii() and label.isdigit() and len(label) <= 2


def _moves(entry: ChartEntry, cells: Cells) -> tuple[int, ...]:
    if not entry.move:
        raise InputError(f"{entry.place}: the cell for {entry.label!r} is empty; is the file cut off?")
    moves = cells.moves(entry.move)
    if moves is None:
        is_code = len(entry.move) <= 2
        legend = for_the_caller(f'legend="{entry.move}=hit,..."', f"--legend {entry.move}=hit,...")
        hint = f"say what it means with {legend}" if is_code else "use H, S, D, P or R"
        raise InputError(f"{entry.place}: {quoted(entry.move)} is not a known move: {hint}")
    return moves


def _surrenders(entry: ChartEntry, row: list[ChartEntry], cells: Cells) -> bool:
    """Return whether a cell in a yes-or-no surrender row says yes. A blank is no, if the row never writes no."""
    meaning = cells.meaning(entry.move)
    is_blank_no = not meaning and not any(cells.meaning(other.move) in (*NO, "-", "h", "s") for other in row)
    if meaning in (*YES, *NO, "-") or is_blank_no:
        return meaning in YES
    moves = _moves(entry, cells)
    if moves[:1] not in ((SURRENDER,), (HIT,), (STAND,)):
        raise InputError(f"{entry.place}: {entry.move!r} does not say whether to surrender: use Y or N")
    return moves[0] == SURRENDER


def _check(kind: int, row: int, choice: Choice, axis: Axis) -> None:
    """Refuse a move that the hand or the game does not have."""
    if kind != PAIR and (SPLIT in choice.moves or not choice.moves):
        raise InputError(f"{choice.place}: {row_name(kind, row)} is not a pair, so it cannot be split")
    if axis is CARDS_HELD and (kind == PAIR or choice.moves not in ((STAND,), (HIT,))):
        raise InputError(f"{choice.place}: Twenty-One has only hard and soft totals, and only stick and twist")


def _set_choice(choices: dict[Cell, Choice], key: Cell, choice: Choice) -> None:
    """Add a choice to `choices`, or refuse one that contradicts an earlier cell."""
    earlier = choices.setdefault(key, choice)
    if earlier != choice:
        new, old = (code_of(one.moves) or "N" for one in (choice, earlier))
        raise InputError(f"{choice.place}: {new} for {row_name(*key[:2])} contradicts {old} at {earlier.place}")


def _with_surrenders(choices: dict[Cell, Choice], asked: dict[Cell, Choice]) -> dict[Cell, Choice]:
    """Merge a chart's separate surrender section, `asked`, into `choices`, with surrender as the first choice.

    A pair that has no row in that section follows the row for its total.
    """
    merged = dict(choices)
    for key in [*choices, *asked]:
        total = (*total_row(*key[:2]), key[2])
        answer = asked.get(key) or asked.get(total)
        if answer is None or (key not in choices and key[0] != PAIR):
            continue
        moves = choices[key].moves if key in choices else ()
        if not moves and total in choices:
            moves = choices[total].moves
        merged[key] = Choice(tuple(dict.fromkeys(answer.moves + moves))[:CHOICES], answer.place)
    for key, answer in asked.items():
        if key not in merged and answer.moves:
            raise InputError(f"{answer.place}: {row_name(*key[:2])} has a row for surrender, and none for its play")
    return merged


def choices_of(entries: list[ChartEntry], axis: Axis, cells: Cells) -> tuple[dict[Cell, Choice], list[str]]:
    """Return the moves in each cell of the chart, and notes on how its labels were read."""
    by_label = defaultdict(list)
    for entry in entries:
        by_label[entry.label, entry.section].append(entry)
    firsts = []
    for (label, section), (first, *_) in by_label.items():
        label, section = bare_label(label, section)
        firsts.append(replace(first, label=label, section=section))
    labels = LabelReader(firsts)
    choices: dict[Cell, Choice] = {}
    asked: dict[Cell, Choice] = {}
    for first, group in zip(firsts, by_label.values(), strict=True):
        try:
            rows = labels.rows(first.label, first.section)
        except LabelError as error:
            raise InputError(f"{first.label_place}: {quoted(first.label)} {error}") from error
        if rows is None:
            labels.notes.add("rows for hands that cannot occur are ignored")
            continue
        kind, covered = rows
        is_needed = axis.needs_every_cell and (kind != HARD or covered.stop > LOWEST_HARD)
        for entry in group:
            if entry.move in ("", "-") and not is_needed:
                continue
            if first.section == SURRENDERS:
                into, choice = asked, Choice((SURRENDER,) if _surrenders(entry, group, cells) else (), entry.place)
            else:
                into, choice = choices, Choice(_moves(entry, cells), entry.place)
                _check(kind, covered.start, choice, axis)
            for row in covered:
                _set_choice(into, (kind, row, entry.column), choice)
    if asked:
        labels.notes.add("surrender is asked before any other move")
    return _with_surrenders(choices, asked), sorted(labels.notes)
