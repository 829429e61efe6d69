import csv
import datetime
import functools
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pytest
from helpers import CHARTS, CLASSIC, DATA, OPTIMUM, TWENTY_ONE
from hypothesis import given
from hypothesis import strategies as st

import twentyone
from twentyone import InputError
from twentyone.agents.formats.parsing.labels import rows_of
from twentyone.core.files import decode_text
from twentyone.evaluations.solving.chart_export import write_chart
from twentyone.games.chart import Chart
from twentyone.games.policies.charts import chart_policy

FILES = DATA / "files"
PLAIN = list(csv.reader((CHARTS / "plain.csv").read_text().splitlines()))
HEADER, *ROWS = PLAIN
HARD, SOFT, PAIR = range(3)


def text_of(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def saved(folder, content, name="chart.csv"):
    content = content if isinstance(content, str | bytes) else text_of(content)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def moves_of(path, **keywords):
    return twentyone.as_policy(path, **keywords).table.played.argmax(axis=1)


def is_the_optimum(path, **keywords):
    return np.array_equal(moves_of(path, **keywords), moves_of("optimal"))


def with_cells(change):
    return [HEADER, *([label, *map(change, cells)] for label, *cells in ROWS)]


def with_row(label, cells):
    return [[label, *cells] if row[0] == label else row for row in PLAIN]


@pytest.mark.parametrize(
    "path", [path for path in sorted(CHARTS.iterdir()) if "refuse" not in path.name], ids=lambda p: p.name
)
def test_the_samples(path):
    assert twentyone.evaluate(path).value == pytest.approx(OPTIMUM, abs=1e-9)


@given(
    rows=st.permutations(ROWS),
    columns=st.permutations(range(1, 11)),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    case=st.sampled_from([str.lower, str.upper, lambda cell: f" {cell}\xa0"]),
    transposed=st.booleans(),
    dressed=st.booleans(),
)
def test_however_it_was_saved(tmp_path, rows, columns, delimiter, encoding, line_end, case, transposed, dressed):
    grid = [[case(row[column]) for column in (0, *columns)] for row in (HEADER, *rows)]
    grid = list(zip(*grid, strict=True)) if transposed else grid
    grid = [["Stratégie, soft 17"], [], *grid[:5], [], *grid[5:], [], ["H", "hit"], ["Page 1"]] if dressed else grid
    assert is_the_optimum(saved(tmp_path, text_of(grid, delimiter).replace("\r\n", line_end).encode(encoding)))


@given(st.permutations(range(4)))
def test_long_form_with_its_columns_in_any_order(tmp_path, order):
    rows = csv.reader((CHARTS / "long.csv").read_text().splitlines())
    assert is_the_optimum(saved(tmp_path, [[row[column] for column in order] for row in rows]))


@pytest.mark.parametrize(
    ("labels", "kind", "rows"),
    [
        ("16|h16|hard 16|16h", HARD, [16]),
        ("05", HARD, [5]),
        ("11", HARD, [11]),
        ("17+|17 or more|>16|17-21|hard 17 and up", HARD, [17, 18, 19, 20, 21]),
        ("5-8|5 to 8|2026-05-08|08-may", HARD, [5, 6, 7, 8]),
        ("4 or less|<=4", HARD, [2, 3, 4]),
        ("a7|a,7|a-7|a:7|7,a|s18|18s|soft 18", SOFT, [18]),
        ("at|a10|a,k", SOFT, [21]),
        ("a2-a3|soft 13-14", SOFT, [13, 14]),
        ("a8+|a,8+", SOFT, [19, 20, 21]),
        ("88|8,8|8-8|8:8|p8|p8,8|8s|pair of 8s|pair 8|8-aug|08:08:00", PAIR, [8]),
        ("tt|1010|10,10|k,q|p10|10-oct", PAIR, [10]),
        ("aa|1111|a,a|pa|aces|11,11", PAIR, [1]),
    ],
)
def test_labels(labels, kind, rows):
    for label in labels.split("|"):
        found = rows_of(label, None)
        assert (found[0], list(found[1])) == (kind, rows), label


def test_words_fallbacks_faces_and_legends(tmp_path):
    words = {
        "H": "Hit",
        "S": "stand",
        "P": "SP",
        "Dh": "double down/hit",
        "Ds": "Double or stand",
        "Rh": "Uh",
    }
    header = ["", "two", "three", "four", "five", "six", "seven", "eight", "nine", "T", "Ace", "J", "Q", "K"]
    faces = [header, *([*row, *[row[9]] * 3] for row in with_cells(words.get)[1:])]
    assert is_the_optimum(saved(tmp_path, faces))
    faces[5][-1] = "stand"
    with pytest.raises(InputError, match="row 6, column 14: S for hard 8 contradicts H"):
        moves_of(saved(tmp_path, faces))
    digits = saved(tmp_path, with_cells(lambda cell: list(words).index(cell)))
    assert is_the_optimum(digits, legend="0=H,1=stand,2=P,3=Dh,4=Ds,5=Rh")
    with pytest.raises(InputError, match=r"row 2, column 2: '0' is not a known move.*legend="):
        moves_of(digits)


def test_pair_rows_of_yes_and_no_and_splits_that_need_doubling(tmp_path):
    def move(path, total, pair, upcard, **rules):
        env = twentyone.envs.common.factory.make_env("blackjack", **rules)
        return env.game.actions[
            twentyone.as_policy(path, env).act(env.game.rows(total=total, pair=pair, dealer_upcard=upcard, two_cards=1))
        ]

    for cell in ("Ph", "Y/N"):
        path = saved(tmp_path, with_row("4,4", ["N", "Y", cell, *"HHHHHHH"]))
        assert [move(path, 8, 4, upcard) for upcard in (2, 3, 4)] == ["hit", "split", "split"]
        assert move(path, 8, 4, 4, double_after_split=False) == "hit"
    assert move(saved(tmp_path, with_row("8,8", ["Rp"] * 10)), 16, 8, 10, surrender="none") == "split"
    assert move(saved(tmp_path, with_row("8,8", ["R"] * 10)), 16, 8, 6, surrender="none") == "stand"  # the row of 16


def test_rows_that_are_left_out_are_assumed_and_said(tmp_path):
    kept = [row for row in PLAIN if row[0] not in ("4", "5", "8", "18", "21", "A,9", "A,10")]
    path = saved(tmp_path, kept)
    assert is_the_optimum(path)
    (note,) = twentyone.as_policy(path).notes
    assert "hit on hard 4, hard 5, hard 8, soft 12" in note and "decline insurance" in note
    no_pairs = twentyone.evaluate(saved(tmp_path, PLAIN[:-10]))
    assert "never split" in no_pairs.all_notes()[0]
    assert no_pairs.value == pytest.approx(twentyone.solve(max_hands=1).value)


def test_workbooks_with_tabs_numbers_and_dates(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name in ("hard", "soft", "pairs"):
        tab = book.create_sheet(name.title())
        for label, *cells in csv.reader((CHARTS / "three-files" / f"{name}.csv").read_text().splitlines()):
            label = datetime.datetime(2026, 8, 8) if (name, label) == ("pairs", "8") else label
            tab.append([None, *(float(cell) if str(cell).isdigit() else cell for cell in (label, *cells))])
    book.save(tmp_path / "chart.xlsx")
    assert is_the_optimum(tmp_path / "chart.xlsx")


def test_a_cell_of_two_lines_and_a_stray_quote(tmp_path):
    assert is_the_optimum(saved(tmp_path, [["Your hand\nv the dealer", *HEADER[1:]], *ROWS]))
    assert is_the_optimum(saved(tmp_path, '"My chart\n' + text_of(PLAIN)))


def test_sections_side_by_side(tmp_path):
    parts = [
        list(csv.reader((CHARTS / "three-files" / f"{n}.csv").read_text().splitlines()))
        for n in ("hard", "soft", "pairs")
    ]
    for part, name in zip(parts, ("Hard", "Soft totals", "Pairs"), strict=True):
        part[0][0] = name
        part += [[""] * 11] * (19 - len(part))
    assert is_the_optimum(saved(tmp_path, [[*a, "", *b, "", *c] for a, b, c in zip(*parts, strict=True)]))


def bomb():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 10_000_001)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            lambda: (CHARTS / "refuse-conflict.csv").read_bytes(),
            "row 39, column 7: S for hard 16 contradicts H at .*row 14",
        ),
        (lambda: (CHARTS / "refuse-no-header.csv").read_bytes(), "no header"),
        (lambda: [row[1:] for row in PLAIN], "no labels"),
        (lambda: [HEADER, *(["", *row[1:]] for row in ROWS)], "no label"),
        (lambda: [row for row in PLAIN if row[0] != "12"], "no row for hard 12"),
        (lambda: PLAIN[:-3], "cut off"),
        (lambda: text_of(PLAIN)[:-8], "empty; is the file cut off"),
        (lambda: with_row("9", "HHXHHHHHHH"), "row 7, column 4: 'x' .*legend="),
        (lambda: with_row("9", "HHPHHHHHHH"), "hard 9 is not a pair"),
        (lambda: with_row("9", "HHHHHHHHHHH"), "more moves than"),
        (lambda: [*PLAIN, ["2016-12-01", *"HHHHHHHHHH"]], "turned into a date"),
        (lambda: [*PLAIN, ["10,6", *"HHHHHHHHHH"]], "'10,6' is not a hand"),
        (lambda: text_of(PLAIN).replace("Dh", "D\0h", 1), "row 7, column 3: .* is not a known move"),
        (lambda: b"", "is empty"),
        (lambda: bytes(range(256)), "binary"),
        (lambda: b"H," * 5_000_001, "10 MB"),
        (lambda: b"H,S\n" * 1_000_000, "5000 rows"),
        (bomb, "unpacks to more than the limit of 10 MB"),
        (lambda: bomb()[:-30], "cut off"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        moves_of(saved(tmp_path, content(), "chart.xlsx" if content is bomb else "chart.csv"))


@given(st.integers(0, 975))
def test_a_cut_off_chart_is_refused_or_says_what_it_lacks(tmp_path, length):
    try:
        policy = twentyone.as_policy(saved(tmp_path, (CHARTS / "plain.csv").read_bytes()[:length]))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert "never split" in policy.notes[0]


@given(st.binary(max_size=200) | st.text('HSDP,;\n\t 0123456789A-+"', max_size=300).map(str.encode))
def test_noise_is_refused_in_one_line(tmp_path, noise):
    with pytest.raises(InputError, match=r"\A.*\Z"):
        moves_of(saved(tmp_path, noise))


@pytest.mark.parametrize("name", ["chart.csv", "chart.xlsx"])
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("blackjack", {}),
        ("blackjack", {"preset": "vegas", "hit_soft_17": True}),
        ("blackjack", {"decks": 1}),
        (CLASSIC, {}),
        (TWENTY_ONE, {"seat": 0}),
    ],
)
def test_written_charts_read_back(tmp_path, name, env_id, options):
    solution = twentyone.solve(env_id, **options)
    notes = write_chart(solution.policy, tmp_path / name)
    assert twentyone.evaluate(tmp_path / name, env_id, **options).value == pytest.approx(solution.value, abs=1e-12)
    assert notes == []


def test_a_chart_says_when_it_cannot_hold_a_policy(tmp_path):
    assert "cannot hold all" in write_chart(twentyone.as_policy("optimal", TWENTY_ONE), tmp_path / "t.csv")[0]
    with pytest.raises(InputError, match="chart for Twenty-One, not for blackjack"):
        twentyone.evaluate(tmp_path / "t.csv")
    with pytest.raises(InputError, match="chart for Blackjack, not for twenty-one"):
        twentyone.evaluate(CHARTS / "plain.csv", TWENTY_ONE)


def test_a_twenty_one_chart_in_long_form(tmp_path):
    rows = [
        (t, soft, n, "twist" if t < 17 else "stick")
        for soft in (False, True)
        for t in range(12 if soft else 4, 22)
        for n in (2, 3, 4)
    ]
    path = saved(tmp_path, [("total", "soft", "cards", "action"), *rows])
    assert twentyone.evaluate(path, TWENTY_ONE).value == twentyone.evaluate("stick-17", TWENTY_ONE).value
    rows.remove((14, False, 3, "twist"))
    with pytest.raises(InputError, match="no move for hard 14 with 3 cards;"):
        twentyone.evaluate(saved(tmp_path, [("total", "soft", "cards", "action"), *rows]), TWENTY_ONE)


EXPECTED = json.loads((FILES / "expected.json").read_text())
SAMPLE_CHARTS = [name for name in EXPECTED if "value" in EXPECTED[name] and not name.startswith("q-")]
NESTED = json.loads((FILES / "nested.json").read_text())
SECTIONS = {name: NESTED[name] for name in ("hard", "soft", "pairs")}
CELLS = [(kind, hand, up, move) for kind in SECTIONS for hand, row in NESTED[kind].items() for up, move in row.items()]
UPCARDS = HEADER[1:]
TOTALS = (FILES / "totals-only.csv").read_text()


def nest(paths):
    tree = {}
    for *keys, last, value in paths:
        functools.reduce(lambda node, key: node.setdefault(key, {}), keys, tree)[last] = value
    return tree


def in_sections(relabel=lambda kind, hand: hand):
    rows = []
    for kind, hands in SECTIONS.items():
        rows += [[kind, *UPCARDS], *([relabel(kind, hand), *moves.values()] for hand, moves in hands.items())]
    return rows


def pair_total(hand):
    return 12 if hand == "A" else 2 * int(hand)


@pytest.mark.parametrize("name", SAMPLE_CHARTS)
def test_the_saved_samples(name):
    assert twentyone.evaluate(FILES / name).value == pytest.approx(EXPECTED[name]["value"], abs=1e-9)


@pytest.mark.parametrize("name", ["refuse-mistyped-header.csv", "refuse-two-charts.json"])
def test_the_saved_samples_that_are_refused(name):
    with pytest.raises(InputError, match=EXPECTED[name]["refuse"]):
        moves_of(FILES / name)


DOCUMENTS = {
    "section names": {"hard_totals": NESTED["hard"], "softHands": NESTED["soft"], "Pair Splitting": NESTED["pairs"]},
    "wrapped": {"name": "mine", "rules": {"decks": 6, "soft17": "stand"}, "seeds": [1, 2], "strategy": SECTIONS},
    "remarks": {**SECTIONS, "legend": {"H": "Hit", "S": "Stand"}, "version": 2, "tags": ["s17"], "das": True},
    "twice the same": {"h17": SECTIONS, "s17": SECTIONS},
    "labels": {label: dict(zip(UPCARDS, cells, strict=True)) for label, *cells in ROWS},
    "run together": {f"{kind}_{hand}_vs_{up}": move for kind, hand, up, move in CELLS},
    "rows": {"dealer": UPCARDS, **{k: {h: list(r.values()) for h, r in rows.items()} for k, rows in SECTIONS.items()}},
    "grid": PLAIN,
    "matrix": {"playerHands": [r[0] for r in ROWS], "dealerCards": UPCARDS, "moves": [r[1:] for r in ROWS]},
    "records": [dict(zip(("handType", "player", "dealer", "action"), cell, strict=True)) for cell in CELLS],
    "wide records": [dict(zip(HEADER, row, strict=True)) for row in ROWS],
    "records in sections": {k: [{"total": h, "actions": r} for h, r in rows.items()] for k, rows in SECTIONS.items()},
    "columns": dict(zip(("type", "hand", "upcard", "move"), zip(*CELLS, strict=True), strict=True)),
    "pandas split": {"columns": UPCARDS, "index": [r[0] for r in ROWS], "data": [r[1:] for r in ROWS]},
    "one move a row": {**SECTIONS, "hard": {**NESTED["hard"], "17": "S", "8": "hit"}},
    "own codes": {
        "legend": {"0": "stand", "1": "hit"},
        **nest((*keys, {"S": 0, "H": 1}.get(move, move)) for *keys, move in CELLS),
    },
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_charts_in_json(tmp_path, name):
    assert is_the_optimum(saved(tmp_path, json.dumps(DOCUMENTS[name]), "chart.json"))


def test_a_folder_of_json_sections_and_a_chart_beside_other_json(tmp_path):
    for kind, rows in SECTIONS.items():
        saved(tmp_path, json.dumps(rows), f"{kind}.json")
    saved(tmp_path, "Handed in on Monday", "notes.txt")
    assert is_the_optimum(tmp_path)
    saved(tmp_path, "{ not JSON", "hard.json")
    saved(tmp_path, PLAIN)
    assert is_the_optimum(tmp_path)


GRIDS = {
    "soft by card": in_sections(lambda kind, hand: int(hand) - 11 if kind == "soft" else hand),
    "total first": [HEADER, *([f"{int(r[0][2:]) + 11} ({r[0]})", *r[1:]] if "A,7" in r else r for r in ROWS)],
    "unquoted with total": text_of(PLAIN).replace('"A,7"', "A,7 (18)"),
    "busts": [*in_sections()[:19], *([total, *"S" * 10] for total in (0, 22, 23, 24)), *in_sections()[19:]],
    "kind after the label": [
        ["", "", *UPCARDS],
        *([h, k, *r.values()] for k in SECTIONS for h, r in NESTED[k].items()),
    ],
    "long preamble": "Some words about my chart\n" * 12 + "\n".join(map("; ".join, zip(*PLAIN, strict=True))),
    "markdown": "\n".join(f"| {' | '.join(row)} |" for row in [HEADER, ["---"] * 11, *ROWS]),
    "aligned": "\n".join("".join(cell.ljust(6) for cell in row) for row in PLAIN),
    "flags and pair totals": [
        ("", "playerTotal", "dealerUpcard", "isSoft", "isPair", "bestMove", "ev"),
        *(
            (n, pair_total(h) if k == "pairs" else h, up, k == "soft" or h == "A", k == "pairs", move, n / 1000)
            for n, (k, h, up, move) in enumerate(CELLS)
        ),
    ],
    "kind under hand": [("hand", "total", "dealer", "action"), *CELLS],
}


@pytest.mark.parametrize("name", GRIDS)
def test_charts_in_grids(tmp_path, name):
    assert is_the_optimum(saved(tmp_path, GRIDS[name]))


def test_a_section_for_surrender_and_a_pair_with_its_own_answer(tmp_path):
    rows = [[cell.replace("Rh", "P" if row[0] == "8,8" else "H") for cell in row] for row in PLAIN]
    asked = {"14": ["10"], "15": ["10"], "16": ["9", "10"], "8,8": ["10"]}
    rows += [["Late surrender"], *([hand, *("SUR" if up in asked[hand] else "" for up in UPCARDS)] for hand in asked)]
    assert is_the_optimum(saved(tmp_path, rows))


def test_merged_headings_and_a_tab_of_values_beside_the_chart(tmp_path):
    book = openpyxl.Workbook()
    for row in in_sections():
        if row[0] in SECTIONS:
            book.active.append([row[0].replace("pairs", "Split")])
            book.active.merge_cells(f"A{book.active.max_row}:K{book.active.max_row}")
        book.active.append(["", *row[1:]] if row[0] in SECTIONS else row)
    values = book.create_sheet("Q")
    for row in csv.reader((FILES / "q-columns.csv").read_text().splitlines()):
        values.append(row)
    book.save(tmp_path / "chart.xlsx")
    assert is_the_optimum(tmp_path / "chart.xlsx")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("totals-only.csv", "soft hands and pairs play by their total"),
        ("pairs-by-total.csv", "the pair's total"),
        ("lists.json", "the card beside the Ace"),
        ("soft-11.csv", "cannot occur"),
        ("decision-rows.csv", "surrender is asked before"),
    ],
)
def test_how_labels_were_taken_is_said(name, words):
    assert words in twentyone.as_policy(FILES / name).notes[0]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (TOTALS[: TOTALS.index("21,")], "chart.csv"),
        (TOTALS + '"A', "chart.csv"),
        (TOTALS + "\nSoft,2,3,4", "chart.csv"),
        (TOTALS.replace("Hand", "Hard"), "chart.csv"),
        (re.sub(r"\n(?=\d)", "\nH", TOTALS), "chart.csv"),
        (TOTALS, "hard.csv"),
        (json.dumps({"hard": NESTED["hard"]}), "chart.json"),
        ([("type", "player", "dealer", "action"), *CELLS[:180]], "chart.csv"),
    ],
    ids=range(8),
)
def test_part_of_a_chart_is_no_chart_of_totals(tmp_path, content, name):
    with pytest.raises(InputError, match="no row for soft 13"):
        moves_of(saved(tmp_path, content, name))


REFUSED = {
    "'I' in the header": text_of(PLAIN).replace(",A\r", ",I\r", 1),
    "no column for 7": [row[:6] + row[7:] for row in PLAIN],
    "'1O' in the header": [*in_sections()[:19], ["soft", "A", *UPCARDS[:-2], "1O"], *in_sections()[20:]],
    "known to hold the dealer's upcard": [
        ("type", "player", "croupier", "other", "action"),
        *((*cell[:3], *cell[2:]) for cell in CELLS),
    ],
    "name different moves": [("type", "player", "dealer", "action", "best move"), *((*c, "S") for c in CELLS)],
    "'a,2 \\(14\\)' is not a hand": text_of(PLAIN).replace('"A,2"', '"A,2 (14)"'),
    "not a soft total": in_sections(lambda kind, hand: int(hand) - 10 if kind == "soft" else hand),
    "contradicts": in_sections(lambda kind, hand: pair_total(hand) if kind == "pairs" else hand),
    "no move for hard 4 against 2;": [("type", "player", "dealer", "action"), *CELLS[1:]],
    "card or its total": [*PLAIN[:-10], ["Pairs"], *([label, *"P" * 10] for label in ("AA", 4, 6, 8, 10))],
    "cell for 'surrender16' is empty": (FILES / "decision-rows.csv").read_text().rstrip()[:-6],
    "'0' is not a known move": [*PLAIN[:-10], ["Pairs"], *([card, *"0" * 10] for card in UPCARDS)],
    "numbers and no moves": [HEADER, *([12 + row, *(row / 7 - up for up in range(10))] for row in range(9))],
    "at hard > 9 > 1O: '1o' is not the dealer": json.dumps(nest([*CELLS, ("hard", "9", "1O", "H")])),
    'no list of "upcards"': json.dumps({"hard": {hand: list(row.values()) for hand, row in NESTED["hard"].items()}}),
    "at a, and .* at b": json.dumps({"a": SECTIONS, "b": {**SECTIONS, "pairs": {}}}),
    "at Sfot > 13": json.dumps({"hard": NESTED["hard"], "Sfot": NESTED["soft"]}),
    "cut off, or is not valid JSON": json.dumps(SECTIONS)[:-40],
    "no chart or Q-table": json.dumps({"alpha": 0.1, "rewards": [1, 0, -1]}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_its_cause(tmp_path, message):
    with pytest.raises(InputError, match=message):
        moves_of(saved(tmp_path, REFUSED[message]))


@given(
    seed=st.integers(0, 2**32),
    order=st.permutations(range(3)),
    layout=st.sampled_from(["nested", "records", "long", "wide"]),
    delimiter=st.sampled_from(",;\t|"),
    ace=st.sampled_from(["A", "1", "11", "Ace"]),
)
def test_a_random_chart_in_a_random_layout(tmp_path, seed, order, layout, delimiter, ace):
    rng, chart, cells = np.random.default_rng(seed), Chart(), []
    codes = {"S": [0], "H": [1], "Dh": [2, 1], "Rs": [4, 0], "P": [3]}
    for kind, hand, upcard, _ in CELLS:
        code = list(codes)[rng.integers(5 if kind == "pairs" else 4)]
        row, column = (int(text.replace("A", "1")) for text in (hand, upcard))
        chart.write(list(SECTIONS).index(kind), row, column, codes[code])
        cells.append((kind, hand, upcard.replace("A", ace), code))
    names = [*(("kind", "playerHand", "dealer_upcard")[part] for part in order), "Move"]
    rows = [(*(cells[row][part] for part in order), cells[row][3]) for row in rng.permutation(len(cells))]
    wide = [["", "", *UPCARDS], *([k, h, *r.values()] for k, hs in nest(cells).items() for h, r in hs.items())]
    content = {
        "nested": json.dumps(nest(rows)),
        "records": "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in rows),
        "long": text_of([names, *rows], delimiter),
        "wide": text_of(wide, delimiter),
    }[layout]
    read = twentyone.as_policy(saved(tmp_path, content, "chart.txt"))
    assert np.array_equal(read.table.played, chart_policy(read.game, chart, "chart").table.played)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1250"])
def test_names_survive_decoding(tmp_path, encoding):
    text = "Łukasz Wiśniewski,Michał Woźniak\n"
    assert decode_text(text.encode(encoding), tmp_path) == text
