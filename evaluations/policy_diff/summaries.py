"""Summarising the thousands of differences between two policies in at most ten sentences.

A sentence names a block of a strategy chart's cells, such as hard 12 to 16 against 2 to 6, and gives the total gain in
those cells. A block never mixes significant gains with significant losses. If a sentence says "most hands" or "some
hands", that holds in every cell of its block.
"""

from dataclasses import dataclass

import numpy as np

from ...core.compiled import Array
from ...core.errors import join_words
from ...games.cards import value_name
from ...games.chart import KINDS, PAIR, UPCARD_ORDER
from ...games.moves import MOVES, SPLIT
from .by_cell import NO_HAND, Change, MoveCounts, changes_by_cell, matters
from .differences import THE_REST, TOO_SMALL, Difference

MOST_SENTENCES = 10
_MORE_THAN_HALF, _NEARLY_ALL = 0.505, 0.95
"""The least fractions of hands that a sentence calls "most" and treats as all. What rounds to 50% is not "most"."""
_SMALLEST_PART = 0.001
"""The smallest fraction of all the gains and losses that gets a sentence of its own."""
_DOUBLED_LETTER = {"hit": "hitting", "split": "splitting", "bet": "betting"}


@dataclass(frozen=True)
class Block:
    """A rectangle of strategy-chart cells, `rows` by `columns`, in which one sentence describes one change of move."""

    change: Change
    rows: list[int]
    columns: list[int]

    def sum(self, by_cell: Array) -> float:
        return float(by_cell[np.ix_(self.rows, self.columns)].sum())

    @property
    def gain(self) -> float:
        return self.sum(self.change.gains)


def is_counted(change: Change, counts: MoveCounts) -> Array:
    """Return a mask of the chart cells in which both moves of `change` were seen, each made by its own policy."""
    played, others = counts.played[change.kind], counts.others[change.kind]
    return np.asarray((played[..., change.action] > 0) & (others[..., change.other_action] > 0))


def _largest_block(change: Change, counts: MoveCounts, unreported: Array) -> Block | None:
    """Return the rows and columns within the mask `unreported` that gain or lose most and fit one sentence, or None."""
    allowed, played = (sums[change.kind, ..., change.action] for sums in (counts.allowed, counts.played))
    how_often = np.digitize(played / np.where(allowed > 0, allowed, 1), [_MORE_THAN_HALF, _NEARLY_ALL])
    is_open = unreported & is_counted(change, counts)
    is_empty = (allowed == 0) & (change.gains == 0)
    is_slight = ~matters(change.gains, change.squared_margins)
    blocks = []
    for level in np.unique(how_often[is_open]):
        for sign in (1, -1):
            is_alike = is_open & (how_often == level)
            members = is_alike & (sign * change.gains > 0)
            if (members & ~is_slight).any():
                may_be_named = members | (is_alike & is_slight) | is_empty
                blocks.append(Block(change, *_best_rows_and_columns(sign * change.gains, members, may_be_named)))
    return max(blocks, key=lambda block: abs(block.gain), default=None)


def _best_rows_and_columns(amounts: Array, members: Array, may_be_named: Array) -> tuple[list[int], list[int]]:
    """Return the rows and columns of the block of chart cells with the largest sum of `amounts`.

    Every set of columns is tried. A block may contain only cells that the mask `may_be_named` allows, and each of its
    rows and columns needs a cell from the mask `members`.
    """
    width = members.shape[1]
    column_sets = 1.0 * (np.arange(2**width) >> np.arange(width)[:, None] & 1)
    fits = (~may_be_named @ column_sets == 0) & (members @ column_sets > 0)
    best = ((amounts @ column_sets) * fits).sum(axis=0).argmax()
    rows = np.flatnonzero(fits[:, best])
    return rows.tolist(), np.flatnonzero(column_sets[:, best] * members[rows].any(axis=0)).tolist()


def _choose_blocks(changes: list[Change], counts: MoveCounts, most: int) -> list[Block]:
    """Choose up to `most` blocks of chart cells to describe, greedily, the largest gain or loss first.

    The blocks for the same pair of moves do not overlap.
    """
    smallest = _SMALLEST_PART * sum(np.abs(change.gains).sum() for change in changes)
    unreported = [np.ones(change.gains.shape, bool) for change in changes]
    largest = [_largest_block(change, counts, cells) for change, cells in zip(changes, unreported, strict=True)]
    blocks: list[Block] = []
    while len(blocks) < most and any(largest):
        place = int(np.argmax([abs(block.gain) if block else -1 for block in largest]))
        block = largest[place]
        assert block is not None
        if abs(block.gain) < smallest:
            break
        if matters(block.gain, block.sum(block.change.squared_margins)):
            blocks.append(block)
        unreported[place][np.ix_(block.rows, block.columns)] = False
        largest[place] = _largest_block(changes[place], counts, unreported[place])
    return blocks


def _join_ranges(chosen: list[int], labels: dict[int, str]) -> str:
    """Join the labels of the `chosen` keys in the order of `labels`, with ranges: "2 to 6, 9 or A"."""
    runs: list[list[str]] = [[]]
    for key, label in labels.items():
        if key in chosen:
            runs[-1].append(label)
        else:
            runs.append([])
    return join_words((part for run in runs for part in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else run)), "or")


def _describe_hands(block: Block, counts: MoveCounts, share: float) -> str:
    """Describe the hands in a block of chart cells, as in " on most hands of hard 12 to 16 against 2 to 6"."""
    change, axes, words = block.change, counts.game.round.chart_axes, []
    part = "" if share >= _NEARLY_ALL else "most " if share >= _MORE_THAN_HALF else "some "
    if change.kind == PAIR:
        pairs = {card: f"{value_name(card)}s" for card in UPCARD_ORDER}
        words.append(f"{'' if change.move == MOVES[SPLIT] else 'on '}{part}pairs of {_join_ranges(block.rows, pairs)}")
    elif change.kind != NO_HAND:
        totals = {total: str(total) for total in range(max(block.rows) + 1)}
        words.append(f"on {part}{'hands of ' if part else ''}{KINDS[change.kind]} {_join_ranges(block.rows, totals)}")
    elif part:
        words.append(f"on {part}hands")
    if axes and set(block.columns) < set(axes.columns):
        labels = {key: label.split()[0] for key, label in axes.columns.items()}
        words.append(axes.phrase.format(_join_ranges(block.columns, labels)))
    return "".join(f" {word}" for word in words)


def _gerund(move: str) -> str:
    verb, space, rest = move.partition(" ")
    return _DOUBLED_LETTER.get(verb, verb.removesuffix("e") + "ing").capitalize() + space + rest


def _third_person(move: str) -> str:
    verb, space, rest = move.partition(" ")
    return f"{verb}s{space}{rest}"


def amount(value: float) -> str:
    """Format the absolute value to two significant figures, without an exponent."""
    return np.format_float_positional(abs(value), precision=2, fractional=False, trim="-")


def _share(block: Block, counts: MoveCounts, taken: Array, action: int) -> tuple[float, str]:
    """Return the fraction of a block's hands on which an action is taken, out of those on which it is legal.

    Also return " when allowed" if the action is illegal on some of the hands, and otherwise "".
    """
    kind = block.change.kind
    hands, allowed = block.sum(counts.allowed[kind, ..., 0]), block.sum(counts.allowed[kind, ..., action])
    return block.sum(taken[kind, ..., action]) / allowed, " when allowed" if allowed < hands * (1 - 1e-9) else ""


def sentence(block: Block, counts: MoveCounts, other: str) -> str:
    """Say what both policies do in a block of chart cells, and the gain. `other` is the second policy's name."""
    change, other = block.change, "the rule" if other == "the documented rule" else other
    share, limit = _share(block, counts, counts.played, change.action)
    own = _gerund(change.move) + _describe_hands(block, counts, share) + limit
    if share < _NEARLY_ALL:
        own += f" ({amount(100 * share)}% of them)"
    share, limit = _share(block, counts, counts.others, change.other_action)
    theirs = f"{other} {_third_person(change.other_move)}{limit}"
    if share < _NEARLY_ALL:
        theirs += f" on {amount(100 * share)}% of them"
    effect = "gains" if block.gain > 0 else "loses"
    return f"{own}, where {theirs}, {effect} {amount(block.gain)} a {counts.game.value_unit}."


def _closing(differences: list[Difference], changes: list[Change], blocks: list[Block], unit: str) -> list[str]:
    """Return a list of at most one sentence, on the part of the gap in value that `blocks` do not account for."""
    cells_reported = sum(block.sum(block.change.gains != 0) for block in blocks)
    has_other_changes = cells_reported < sum(np.count_nonzero(change.gains) for change in changes)
    causes = [one.hand.removeprefix(THE_REST) for one in differences if not one.move]
    if has_other_changes:
        causes.insert(0, "the other changes" if blocks else "the changes")
    if not causes:
        return []
    rest = sum(one.gain for one in differences) - sum(block.gain for block in blocks)
    effect = f"{'gain' if rest > 0 else 'lose'} {amount(rest)}"
    if abs(rest) <= TOO_SMALL:
        effect = "come to less than 0.000001"
    if not has_other_changes:  # the one cause is luck
        effect = _third_person(effect)
    return [f"{'Beyond that' if blocks else 'In all'}, {' and '.join(causes)} {effect} a {unit}."]


def summarise(differences: list[Difference], counts: MoveCounts, other: str) -> tuple[list[str], list[str]]:
    """Return a sentence for each of the largest changes, and any closing sentence. The amounts add up to the gap."""
    changes = changes_by_cell(counts.game, differences)
    if not changes:
        return [], []
    blocks = _choose_blocks(changes, counts, MOST_SENTENCES - 1)
    closing = _closing(differences, changes, blocks, counts.game.value_unit)
    return [sentence(block, counts, other) for block in blocks], closing
