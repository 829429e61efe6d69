import csv
import functools
import io
import json
import pickle

import numpy as np
import openpyxl
import pytest
from helpers import DATA
from hypothesis import given
from hypothesis import strategies as st

from twentyone import InputError
from twentyone.agents.formats.user_files import read_file
from twentyone.games.catalogue import make_game

FILES = DATA / "files"
GAME = make_game("blackjack")
FIELDS = ("total", "dealer_upcard", "usable_ace")
EXPECTED = json.loads((FILES / "expected.json").read_text())
STATES = [(total, upcard, ace) for total in range(12, 22) for upcard in range(1, 11) for ace in (0, 1)]


def random_q(seed):
    return dict(zip(STATES, np.random.default_rng(seed).uniform(-1, 1, (200, 2)).round(4).tolist(), strict=True))


Q = random_q(0)
NAMED = {state: {"stand": stand, "hit": hit} for state, (stand, hit) in Q.items()}
NUMBERED = {state: dict(enumerate(values)) for state, values in Q.items()}
BEST = {state: int(np.argmax(values)) for state, values in Q.items()}
BEST_NAMES = {state: ("stand", "hit")[action] for state, action in BEST.items()}
HEADS = ("player_sum", "dealer_card", "usable_ace")


def text_of(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def read(folder, content, name="table.csv", legend=None):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_file(folder / name, GAME, legend)


def keyed(table, key=str):
    return {key(state): value for state, value in table.items()}


def nest(paths):
    tree = {}
    for *keys, last, value in paths:
        functools.reduce(lambda node, key: node.setdefault(key, {}), keys, tree)[last] = value
    return tree


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "states", "first", "fields", "gives"),
    [
        ("q-tuple-keys.json", 380, ((4, 1, 0), [-0.7694, -0.4829]), None, None),
        ("q-named-actions.json", 280, ((4, 1, 0), {"stand": -0.7694, "hit": -0.4829}), None, None),
        ("q-columns.csv", 280, ((4, 1, 0), {"stand": -0.7694, "hit": -0.4829}), FIELDS, "q_values"),
        ("q-printed.csv", 280, ((4, 1, 0), [-0.7694, -0.4829]), None, "q_values"),
        ("q-no-ace.csv", 180, ((4, 1), "hit"), None, "action"),
        ("refuse-third-part.json", 300, ((12, 1, -2), [-0.7694, -0.5504]), None, None),
    ],
)
def test_the_samples(name, states, first, fields, gives):
    table = read_file(FILES / name, GAME, None)
    assert (len(table.content), next(iter(table.content.items()))) == (states, first)
    assert (table.fields, table.gives) == (fields, gives)


def test_arrays(tmp_path):
    array = np.load(FILES / "q-array.npy")
    assert np.array_equal(read_file(FILES / "q-array.npy", GAME, None).content, array)
    assert np.array_equal(read(tmp_path, json.dumps(array.tolist()), "q.json").content, array)
    wrapped = {"shape": array.shape, "returns": [1, -1], "Q": array.tolist()}
    assert np.array_equal(read(tmp_path, json.dumps(wrapped), "q.json").content, array)


KEYS = [
    lambda s: str((s[0], s[1], bool(s[2]))),
    lambda s: "{},{},{}".format(*s),
    lambda s: "{}-{}-{}".format(*s),
    lambda s: f"{s[0]}_{s[1]}_{bool(s[2])}",
    lambda s: json.dumps([s[0], s[1], bool(s[2])]),
    lambda s: str((np.int64(s[0]), np.int64(s[1]), np.bool_(s[2]))),
    lambda s: str(np.array(s, float)),
    lambda s: f"State(player={s[0]}, dealer={s[1]}, ace={bool(s[2])})",
]
PRINTS = [str, lambda values: str(np.array(values)), lambda values: repr(np.array(values, np.float32))]
PRINTS += [lambda values: str([np.float64(value) for value in values])]


@given(
    seed=st.integers(0, 2**32),
    key=st.sampled_from(KEYS),
    printed=st.sampled_from(PRINTS),
    layout=st.sampled_from(["dict", "pairs", "records", "printed", "headless", "columns", "named", "long"]),
    delimiter=st.sampled_from(",;\t"),
    order=st.permutations(range(3)),
    indexed=st.booleans(),
)
def test_a_random_table_in_a_random_layout(tmp_path, seed, key, printed, layout, delimiter, order, indexed):
    q = random_q(seed)
    named = {state: {"stand": stand, "hit": hit} for state, (stand, hit) in q.items()}

    def grid(header, rows, order=None):
        rows = [[row[column] for column in order or range(len(row))] for row in (header, *rows) if row]
        if indexed:
            rows = [["" if header and number == 0 else number, *row] for number, row in enumerate(rows)]
        return text_of(rows, delimiter)

    long = [(action, value, key(state)) for state in q for action, value in named[state].items()]
    content, expected = {
        "dict": (json.dumps({"alpha": 0.1, "q_table": keyed(q, key)}), q),
        "pairs": (json.dumps(list(keyed(q, key).items())), q),
        "records": (json.dumps([{"state": key(state), "q": values} for state, values in q.items()]), q),
        "printed": (grid(("state", "values"), [(key(s), printed(values)) for s, values in q.items()]), q),
        "headless": (grid((), [(key(state), printed(values)) for state, values in q.items()]), q),
        "columns": (grid((*HEADS, "Q0", "Q1"), [(*state, *values) for state, values in q.items()]), q),
        "named": (grid(("state", "stick", "hit"), [(key(s), *values) for s, values in q.items()], order), named),
        "long": (grid(("action", "q_value", "state"), long, order), named),
    }[layout]
    name = "table.json" if layout in ("dict", "pairs", "records") else "table.csv"
    assert read(tmp_path, content, name).content == expected


COLUMNS = text_of([(*HEADS, "q_stand", "q_hit"), *((*state, *values) for state, values in Q.items())])
GRIDS = {
    "decimal commas": (COLUMNS.replace(",", ";").replace(".", ","), NAMED),
    "spaces": (COLUMNS.replace(",", "  "), NAMED),
    "title and footer": (f"My Q-table\nepisodes,5000\n\n{COLUMNS}Mean,,,0.1,0.2\nPage 1\n", NAMED),
    "Q(s,a) names": (COLUMNS.replace("q_stand,q_hit", '"Q(s,stick)","Q(s,hit)"'), NAMED),
    "not quoted": ("state,values\n" + "".join(f"{state},{values}\n" for state, values in Q.items()), Q),
    "pandas, tuples": (text_of([("", 0, 1), *((state, *values) for state, values in Q.items())]), Q),
    "pandas, levels": (text_of([("", "", "", 0, 1), *((*state, *values) for state, values in Q.items())]), Q),
    "pandas, items": (text_of([("", 0, 1), *((n, *item) for n, item in enumerate(Q.items()))]), Q),
    "index last": (text_of([("values", "state", ""), *((Q[s], s, n) for n, s in enumerate(Q))]), Q),
    "no header": (text_of((*state, *values) for state, values in Q.items()), Q),
    "numbered, with no header": (text_of((n, KEYS[5](s), PRINTS[2](Q[s])) for n, s in enumerate(Q)), Q),
    "savetxt": ("\n".join(f"{a:.18e} {b:.18e}" for a, b in Q.values()), dict(enumerate(Q.values()))),
    "state numbers": (
        text_of([("state", "q0", "q1"), *((n, *Q[s]) for n, s in enumerate(Q))]),
        dict(enumerate(Q.values())),
    ),
    "printed dicts": (text_of([("state", "q"), *NAMED.items()]), NAMED),
    "long": (text_of([(*HEADS, "action", "value"), *((*s, a, Q[s][a]) for s in Q for a in (0, 1))]), NUMBERED),
    "short names": (text_of([("s", "a", "q"), *((s, a, Q[s][a]) for s in Q for a in (0, 1))]), NUMBERED),
    "numbered moves": (text_of([(*HEADS, "action"), *((*state, BEST[state]) for state in Q)]), BEST),
    "move and its value": (text_of([(*HEADS, "action", "value"), *((*s, BEST_NAMES[s], 0.5) for s in Q)]), BEST_NAMES),
    "move before values": (text_of([("state", "hit", "stand", "policy"), *((s, *Q[s], BEST[s]) for s in Q)]), BEST),
    "hard or soft": (
        text_of([("total", "dealer", "type", "stand", "hit")])
        + text_of((t, "A" if up == 1 else up, ("hard", "soft")[ace], *Q[t, up, ace]) for t, up, ace in Q),
        NAMED,
    ),
}


@pytest.mark.parametrize("name", GRIDS)
def test_tables_in_grids(tmp_path, name):
    content, expected = GRIDS[name]
    assert read(tmp_path, content).content == expected


RECORDS = [dict(zip((*HEADS, "q_stand", "q_hit"), (*state, *values), strict=True)) for state, values in Q.items()]
DOCUMENTS = {
    "nested": (nest((t, up, bool(ace), values) for (t, up, ace), values in Q.items()), Q),
    "nested names": (nest((*state, values) for state, values in NAMED.items()), NAMED),
    "nested numbers": (nest((*state, values) for state, values in NUMBERED.items()), NUMBERED),
    "nested moves": (nest((*state, action) for state, action in BEST.items()), BEST),
    "by the ace": (
        nest((("no_usable_ace", "usable_ace")[ace], t, up, Q[t, up, ace]) for t, up, ace in Q),
        {(ace, t, up): Q[t, up, ace] for t, up, ace in Q},
    ),
    "numbered": (keyed(NUMBERED), NUMBERED),
    "action first": (nest((action, str(s), value) for s in Q for action, value in NAMED[s].items()), NAMED),
    "state and action": ({str((s, a)): Q[s][a] for s in Q for a in (0, 1)}, NUMBERED),
    "state and name": ({"{}_{}_{}_{}".format(*s, a): value for s in Q for a, value in NAMED[s].items()}, NAMED),
    "four parts": ({str((*s, a)): Q[s][a] for s in Q for a in (0, 1)}, NUMBERED),
    "moves": ({**keyed({s: name.upper() for s, name in BEST_NAMES.items()}), "episodes": 100}, BEST_NAMES),
    "state numbers": (dict(enumerate(Q.values())), dict(enumerate(Q.values()))),
    "numbers in quotes": (keyed({state: list(map(str, values)) for state, values in Q.items()}), Q),
    "beside counts": ({"Q": keyed(Q), "N": keyed(dict.fromkeys(Q, (3, 4))), "config": {"gamma": 1}}, Q),
    "beside its policy": ({"Q": keyed(Q), "policy": keyed(BEST)}, BEST),
    "own order": ({"actions": ["hit", "stick"], "q": keyed({s: values[::-1] for s, values in Q.items()})}, NAMED),
    "records": (RECORDS, NAMED),
    "records with dicts": ([{"state": dict(zip(HEADS, s, strict=True)), "q": NAMED[s]} for s in Q], NAMED),
    "pandas, index": (dict(enumerate(RECORDS)), NAMED),
    "pandas, columns": ({name: {n: row[name] for n, row in enumerate(RECORDS)} for name in RECORDS[0]}, NAMED),
    "parallel lists": ({"alpha": 0.1, "states": list(Q), "q_values": list(Q.values())}, Q),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_tables_in_json(tmp_path, name):
    content, expected = DOCUMENTS[name]
    assert read(tmp_path, json.dumps(content), "table.json").content == expected


def test_headers_give_the_fields_and_what_the_numbers_are(tmp_path):
    table = read(tmp_path, "HasAce,DealerShowing,visits,PlayerTotal,P(hit)\nyes,A,7,13,25%\nno,K,9,20,0\n")
    assert table.content == {(1, 1, 13): {"hit": 0.25, "stand": 0.75}, (0, 10, 20): {"hit": 0, "stand": 1}}
    assert (table.fields, table.gives) == (FIELDS[::-1], "probabilities")
    assert table.evidence == "its columns are headed HasAce, DealerShowing, PlayerTotal and P(hit) (not read: visits)"
    table = read(tmp_path, json.dumps({"state_format": HEADS, "q_table": keyed(Q)}), "q.json")
    assert (table.fields, table.gives) == (FIELDS, "q_values")


def test_columns_of_flags_are_not_taken_for_a_chart(tmp_path):
    fields = (*FIELDS, "two_cards", "was_split")
    table = read(tmp_path, text_of([(*fields, "stand", "hit"), *((t, u, a > 0, True, False, 0.5, 1) for t, u, a in Q)]))
    assert (table.fields, list(table.content)) == (fields, [(*state, 1, 0) for state in Q])


def test_a_legend_renumbers_the_actions(tmp_path):
    flipped = json.dumps(keyed({state: values[::-1] for state, values in Q.items()}))
    assert read(tmp_path, flipped, "q.json", "0=hit,1=stand").content == NAMED
    with pytest.raises(InputError, match="cannot be numbered anew"):
        read(tmp_path, npy(np.zeros((704, 2))), "q.npy", "0=hit,1=stand")


def test_a_workbook_and_a_folder(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    tab = book.create_sheet("Q")
    for row in [list(RECORDS[0]), *(list(record.values()) for record in RECORDS)]:
        tab.append(row)
    book.save(tmp_path / "q.xlsx")
    assert read_file(tmp_path, GAME, None).content == NAMED


def test_a_table_of_the_full_game_with_blanks_for_illegal_moves(tmp_path):
    states = GAME.states().observations
    legal = GAME.masks(states)
    values = np.where(legal | (np.arange(6) < 2), np.random.default_rng(0).normal(size=legal.shape), np.nan)
    rows = [[*state, *row] for state, row in zip(states.tolist(), values.tolist(), strict=True)]
    table = read(tmp_path, text_of([[*GAME.fields, *GAME.actions], *rows]).replace("nan", ""))
    assert (len(table.content), table.fields) == (len(states), GAME.fields)
    last = {action: value for action, value in zip(GAME.actions, values[-1], strict=True) if not np.isnan(value)}
    assert table.content[tuple(states[-1])] == last


REFUSED = {
    "row 202, column 4: the state .12, 1, 0. has other values at .*row 2,": COLUMNS + "12,1,0,0.5,0.5\n",
    "'.0.1, x.' is not a list of values": text_of([("state", "q"), *Q.items(), ((4, 1, 0), "[0.1, x]")]),
    "not read: foo": COLUMNS.replace("usable_ace", "foo"),
    "row 201, column 5: the value is missing": COLUMNS[: COLUMNS.rindex(",")],
    "row 202, column 1: 'l4' is not a value of total": COLUMNS + "l4,1,0,0.5,0.5\n",
    "row 202, column 6: the row has more numbers": COLUMNS + "4,1,0,0,5,0,5\n",
    "'1,234' has a comma": COLUMNS + '4,1,0,"1,234",0.5\n',
    "keep the states and one list": json.dumps({"states": STATES[1:], "q": list(Q.values())}),
    "a Q-table needs a column for each action": COLUMNS.replace("q_stand,q_hit", "left,right"),
    "'q_dubble' should name an action": "state,q_hit,q_stand,q_dubble\n1,0.1,0.2,0.3\n2,0.1,0.2,0.3\n",
    "different sets": "state,q_hit,q_stand,p_hit,p_stand\n1,0.1,0.2,0.3,0.7\n2,0.1,0.2,0.3,0.7\n",
    "'tirer' is not one action": text_of([("state", "hit", "stand", "best"), *((s, *Q[s], "tirer") for s in Q)]),
    "0,1 may be a header": text_of([(0, 1), *Q.values()]),
    "100,000 rows for a Q-table": COLUMNS + "4,1,0,0,0\n" * 100_000,
    "has the key .* twice": '{"(12, 1, 0)": [0, 1], "(12, 1, 0)": [1, 0]}',
    "at 12,1,False: the state .* has other values": '{"(12, 1, 0)": [0, 1], "12,1,False": [1, 0]}',
    "not as many parts": json.dumps({**keyed(Q), "(4, 1)": [0, 1]}),
    "'.14, 1O, 0.' is not a state": json.dumps({**keyed(Q), "(14, 1O, 0)": [0, 1]}),
    "one number for a state": json.dumps(keyed({state: max(values) for state, values in Q.items()})),
    "names no move": json.dumps(nest((*state, max(values)) for state, values in Q.items())),
    "'true' is not one action": json.dumps(keyed(dict.fromkeys(Q, True))),
    "at q1, and .* at q2": json.dumps({"q1": keyed(Q), "q2": keyed(random_q(1))}),
    "cut off: it is too short": npy(np.zeros((704, 2)))[:-8],
    "cut off or damaged": npy(np.zeros((704, 2)))[:20],
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_its_cause(tmp_path, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, REFUSED[message])


def test_a_pickle_is_never_loaded(tmp_path, monkeypatch):
    content = npy(np.array(Q, object))
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("a pickle was loaded"))
    with pytest.raises(InputError, match="holds a pickle"):
        read(tmp_path, content, "q.npy")


WORDS = ["hard", "state", "hit", "stand", "q", "dealer", "total", "action", "12", "2", "0", "1", "(12, 2, 0)", "H", ""]
SCALARS = st.sampled_from([*WORDS, None, True, 0, 1, 0.5])


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(WORDS), inner)))
def test_any_json_is_a_table_or_is_refused_in_one_line(tmp_path, document):
    try:
        assert len(read(tmp_path, json.dumps(document), "q.json").content) > 0
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("name", EXPECTED)
def test_every_sample_from_the_command_line(cli, name):
    outcome = cli(f"evaluate blackjack {FILES / name} --json")
    if "refuse" in EXPECTED[name]:
        assert outcome.is_error() and EXPECTED[name]["refuse"].lower() in outcome.err.lower()
    else:
        assert outcome.json["value"] == pytest.approx(EXPECTED[name]["value"], abs=1e-9)
        assert outcome.json["read_as"] and "note:" in outcome.err


def test_takes_and_gives_on_the_command_line(cli, tmp_path):
    np.save(tmp_path / "turned.npy", np.load(FILES / "q-array.npy").swapaxes(0, 1))
    wanted = pytest.approx(EXPECTED["q-array.npy"]["value"], abs=1e-9)
    said = "--takes dealer_upcard,total,usable_ace --gives q_values --json"
    assert cli("evaluate blackjack turned.npy").is_error("takes")
    assert cli(f"evaluate blackjack turned.npy {said}").json["value"] == wanted
    assert cli(f"compare blackjack turned.npy dealer {said}").json["ranking"][0]["value"] == wanted
    assert cli(f"report blackjack turned.npy {said}").json["ranking"][0]["value"] == wanted
    (tmp_path / "class").mkdir()
    (tmp_path / "turned.npy").rename(tmp_path / "class" / "student.npy")
    assert cli(f"grade blackjack class {said}").json["grades"][0]["value"] == wanted
