"""A chart that a person reads at a glance plays as the clean one does. Each is a small change to a sample."""

import csv
import json

import numpy as np
import pytest
from helpers import CHARTS, DATA

import twentyone

FILES = DATA / "files"


def rows_of(path):
    return list(csv.reader(path.read_text().splitlines()))


HEADER, *ROWS = rows_of(CHARTS / "plain.csv")
LONG_HEADER, *LONG_ROWS = rows_of(FILES / "long-pair-column.csv")
LISTS, NESTED = (json.loads((FILES / name).read_text()) for name in ("lists.json", "nested.json"))
UPCARDS = "23456789TA"


def saved(content, folder):
    if isinstance(content, dict):
        (folder / "chart.json").write_text(json.dumps(content))
        return folder / "chart.json"
    with (folder / "chart.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(content)
    return folder / "chart.csv"


def counting_to_21(blank):
    return [["", *range(1, 22)], *([label, blank, *moves, *[blank] * 10] for label, *moves in ROWS)]


def renamed(sections, *names):
    return dict(zip(names, (sections[kind] for kind in ("hard", "soft", "pairs")), strict=True))


def with_lists(*names):
    return {kind: dict(zip(names, section.values(), strict=True)) for kind, section in LISTS.items()}


ORDINARY = {
    "commas in the header": [[f"{cell}," for cell in HEADER], *ROWS],
    "colons after the labels": [HEADER, *([f"{label}:", *moves] for label, *moves in ROWS)],
    "stops after every cell": [[f"{cell}." for cell in row] for row in (HEADER, *ROWS)],
    "curly quotes": [[f"\u201c{cell}\u201d" for cell in row] for row in (HEADER, *ROWS)],
    "brackets in the header": [[f"[{cell}]" for cell in HEADER], *ROWS],
    "brackets around the labels": [HEADER, *([f"({label})", *moves] for label, *moves in ROWS)],
    "unused columns": counting_to_21(""),
    "unused columns of dashes": counting_to_21("-"),
    "unused columns, transposed": list(zip(*counting_to_21(""), strict=True)),
    "an unused column for 1 beside 11": [row[:12] for row in counting_to_21("")],
    "an unused column after the labels": [[row[0], "Notes" * (row is HEADER), *row[1:]] for row in (HEADER, *ROWS)],
    "unused rows": [HEADER, *([total, *[""] * 10] for total in range(4)), *ROWS],
    "notes to the right": [[*HEADER, "Notes"], *([*row, "learn this one"] for row in ROWS)],
    "notes by upcard in a row": [HEADER, ["Dealer is", *["weak"] * 5, *["strong"] * 5], *ROWS],
    "the kind under another name": [["player_group", "player_total", "pair_rank", *LONG_HEADER[3:]], *LONG_ROWS],
    "the kind under the name of one": [["soft", *LONG_HEADER[1:]], *LONG_ROWS],
    "the hand under another name": [["sort", "holding", *LONG_HEADER[2:]], *LONG_ROWS],
    "the upcard under another name": [[*LONG_HEADER[:3], "house", "move"], *LONG_ROWS],
    "the move under another name": [[*LONG_HEADER[:4], "advice"], *LONG_ROWS],
    "lists under other names": renamed(with_lists("player", "dealer", "move"), "hard_hand", "soft_hand", "splitting"),
    "hands under an unknown name": with_lists("holdings", "upcards", "grid"),
    "upcards under an unknown name": with_lists("hands", "house", "grid"),
    "sections with other words": renamed(NESTED, "hard_lookup", "basic_soft_rules", "pairSplitRules"),
    "lists in sections with other words": renamed(LISTS, "hard_lookup", "soft_lookup", "pair_lookup"),
    "rules beside the sections": NESTED | {"split_rules": {"most": 4}, "double_after_split": True},
    "notes by upcard": NESTED | {"dealer_upcard": dict.fromkeys(UPCARDS, "weak")},
    "figures by upcard": NESTED | {"bust_chance": dict.fromkeys(UPCARDS, 0.3)},
    "notes by hand in a section": NESTED | {"hard": NESTED["hard"] | {"why": {"16": "the worst hand"}}},
    "notes beside a wrapper": {"strategy": NESTED, "dealer": {card: {"is": "weak", "busts": 0.3} for card in UPCARDS}},
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_chart_plays_as_the_clean_one(name, tmp_path):
    played = twentyone.as_policy(saved(ORDINARY[name], tmp_path)).table.played
    assert np.array_equal(played, twentyone.as_policy(CHARTS / "plain.csv").table.played)


REFUSED = {
    "moves beside the chart": (NESTED | {"exceptions": {"16": "R"}}, "exceptions"),
    "a blank column that is needed": ([HEADER, *([*row[:3], "", *row[4:]] for row in ROWS)], "is empty"),
    "two columns of moves": (
        [[*LONG_HEADER[:4], "mine", "yours"], *([*row, "H"] for row in LONG_ROWS)],
        "known to hold the move",
    ),
    "the kind under the upcard's name": (
        [["dealer", "total", "move"], *([kind, total, move] for kind, total, _, _, move in LONG_ROWS)],
        "known to hold the dealer's upcard",
    ),
    "the kind under both of the hand's names": (
        [["hand", "total", "dealer", "move"], *([kind, kind, upcard, move] for kind, _, _, upcard, move in LONG_ROWS)],
        "known to hold the hand",
    ),
    "a header of unknown words": ([["Hand", *(f"c{n}x" for n in range(10))], *ROWS], "begins 'hand,c0x"),
    "a long header of unknown words": ([["aa", "bb", "cc", "dd", "ee"], *LONG_ROWS], "begins 'aa,bb"),
    "two lists under unknown names": (NESTED | {"pairs": with_lists("mine", "house", "grid")["pairs"]}, "lists named"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_in_doubt_is_refused_for_its_true_cause(name, tmp_path):
    content, cause = REFUSED[name]
    with pytest.raises(twentyone.InputError, match=cause) as refusal:
        twentyone.as_policy(saved(content, tmp_path))
    assert "no header" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("chart.yml", b"hard:\n  4:\n    2: H\n    3: H\n", "YAML"),
        ("chart.pdf", b"%PDF-1.4\n\xe2\xe3\xcf\xd3\n", "PDF"),
        ("chart.png", b"\x89PNG\r\n\x1a\n\0\0\0", "a picture"),
    ],
)
def test_a_format_that_is_not_read_is_named(name, content, called, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(twentyone.InputError, match=f"is {called}, a format that is not read"):
        twentyone.as_policy(tmp_path / name)
