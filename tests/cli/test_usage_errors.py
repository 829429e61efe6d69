"""A user's mistake is one line and exit status 2, and no command spoils its inputs."""

import os
import shlex
from pathlib import Path

import pytest
import typer
from helpers import python
from hypothesis import given
from hypothesis import strategies as st

import twentyone
from twentyone.cli.main import app
from twentyone.games.catalogue import GAMES
from twentyone.training.settings import resolve

QUICK = {
    "demo": "--out taken",
    "solve": "classic",
    "train": "classic --steps 100",
    "evaluate": "classic dealer",
    "compare": "classic dealer random",
    "equilibrium": "twenty-one --rule decks=none --iterations 1",
    "sweep": "classic --algo q-learning --steps 100 --seeds 1 --jobs 1",
    "report": "classic missing.csv",
    "grade": "classic class",
    "play": "blackjack --rounds 1",
    "autograder": "classic --rubric missing.toml",
    "playground": "missing.csv",
    "variants": "--lab 4 --key secret --roster taken",
}
"""For each command, arguments with which it ends at once. Odd ones are put after them."""
ODD = [
    *(
        "",
        " ",
        "0",
        "-1",
        "1.5",
        "9" * 400,
        "nan",
        "inf",
        "-inf",
        "1e400",
        "9" * 30,
        "9" * 5000,
        "true",
        "none",
        "[]",
        "[[1]]",
        "1,,2",
    ),
    *("é", "\udce9", "=", "a=", "%s{0}", "[red]", ".", "..", "~no-such-user/x", "x" * 300, "taken", "taken/x", "class"),
]
COMMANDS = typer.main.get_command(app).commands
RULES = sorted({name for listing in GAMES.values() for name in listing.game_type.option_names()})
NAMES = {
    "--rule": [
        *RULES,
        "opponents",
        "others",
        "play",
        "illegal",
        "render_mode",
        "self",
        "cls",
        "env",
        "budget",
        "takes",
    ],
    "--set": [*resolve("q-learning", "classic", {}), "alpha", "seed", "out"],
}


def odd_line(command, data):
    words = shlex.split(QUICK[command])
    options = [one for one in COMMANDS[command].params if one.opts[0].startswith("--")]
    if command != "demo" and data.draw(st.booleans()):  # another game, or something else in place of an argument
        place = data.draw(st.integers(0, len(words) - 1))
        games = [] if place or command in ("train", "sweep", "solve", "playground") else ["blackjack", "twenty-one"]
        words[place] = data.draw(st.sampled_from([*games * 10, *ODD]))
    for option in data.draw(st.lists(st.sampled_from(options), min_size=1, max_size=2)):
        flag, value = option.opts[0], data.draw(st.sampled_from(ODD))
        if flag in NAMES:
            value = f"{data.draw(st.sampled_from(NAMES[flag]))}={value}"
        if flag != "--address" and (command, flag) != ("demo", "--out"):  # one would be contacted, the other trained
            words += [flag] if option.is_flag else [flag, value]
    return shlex.join([command, *words])


@pytest.mark.parametrize("command", sorted(COMMANDS))
@given(data=st.data())
def test_odd_values_never_give_a_traceback(command, data, cli, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("odd") / "here"
    twentyone.save_policy("dealer", folder / "class" / "one.npz", "classic")
    monkeypatch.chdir(folder)
    Path("taken").write_text("a file")
    outcome = cli(odd_line(command, data))
    assert outcome.status == 0 or outcome.is_error()


COUNTS = [
    (command, option.opts[0])
    for command in sorted(COMMANDS)
    for option in COMMANDS[command].params
    if option.metavar in ("N", "ROUNDS") and command != "demo"
]


@pytest.mark.parametrize(("command", "flag"), COUNTS)
def test_a_huge_count_never_gives_a_traceback(command, flag, cli):
    for count in (2**63, 10**400):
        outcome = cli(f"{command} {QUICK[command]} {flag} {count}")
        assert outcome.status == 0 or outcome.is_error()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve classic --rule env=3", "unknown classic option 'env'"),
        ("solve classic --rule self=3", "unknown classic option 'self'"),
        ("train classic --rule env=3", "unknown classic option 'env'"),
        ("compare twenty-one dealer random --tournament --rule budget=3", "unknown match option"),
        ("evaluate classic ~no-such-user/policy.npz", "not a built-in policy"),
        ("evaluate classic ''", "empty"),
        ("sweep classic --algo q-learning --seeds 99999999999999999999", "10,000"),
        ("play classic", "play blackjack or twenty-one, not 'classic'"),
        ("play blackjack --player human", "--player is for twenty-one"),
        ("evaluate classic dealer --rule rules=none", "unknown option 'rules'"),
        ("report classic dealer --out .", "is a folder"),
        ("report classic dealer --out report.pdf", "must end in .html"),
        ("equilibrium twenty-one --out policy.csv", "must end in .npz"),
    ],
)
def test_a_mistake_is_one_line(line, words, cli):
    assert cli(line).is_error(words)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "line",
    [
        "demo --out taken/x",
        "solve shoe --effects --out taken/x.csv",
        "train classic --steps 1e13 --out taken/x",
        "evaluate classic dealer --simulate 1000000000000 --plot taken/x.png",
        "equilibrium twenty-one --iterations 10000000 --tolerance 0 --out taken/x.npz",
        "sweep classic --algo mc --steps 1e13 --out taken/x",
        "report shoe hi-lo --out taken/x.html",
        "grade classic . --out taken/x",
    ],
)
def test_the_output_is_tried_before_the_work(line, cli):
    Path("taken").write_text("a file")
    assert cli(line).is_error("taken is a file")


@pytest.mark.parametrize(
    "line",
    [
        "report twenty-one mine.csv --out mine.csv",
        "report twenty-one mine.npz --out ./link",
        "report twenty-one dealer --rule opponents=mine.npz --out mine.npz",
        "solve twenty-one --rule opponents=mine.npz --out mine.npz",
        "solve twenty-one --rule opponents=run --out run/policy.npz",
        "grade twenty-one . --out run",
    ],
)
def test_no_command_writes_over_its_inputs(line, cli):
    assert cli("solve twenty-one --rule decks=none --out mine.csv --out mine.npz").status == 0
    twentyone.train("twenty-one", steps=1000, rules={"decks": None}, out="run")
    os.link("mine.npz", "link")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert cli(line).is_error("would be written")
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "opening", "megabytes", "limit"),
    [
        ("a.csv", b"", 1001, "10 MB"),
        ("a.xlsx", b"PK", 1001, "10 MB"),
        ("a.npy", b"\x93NUMPY", 11, "10 MB"),
        ("a.npz", b"PK", 1001, "1000 MB"),
    ],
)
def test_a_refusal_quotes_the_limit_for_that_kind_of_file(name, opening, megabytes, limit, cli):
    Path(name).write_bytes(opening)
    os.truncate(name, megabytes * 10**6)  # a sparse file
    assert cli(f"evaluate classic {name}").is_error(f"limit of {limit}")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX locales")
@pytest.mark.integration
def test_a_students_name_keeps_its_accents_in_the_c_locale(tmp_path):
    twentyone.save_policy("dealer", tmp_path / "class" / "Zoë.npz", "classic")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    python("-m", "twentyone", "grade", "classic", "class", cwd=tmp_path, **locale)
    assert (tmp_path / "grades" / "gradebook.csv").read_text("utf-8-sig").splitlines()[1].startswith("Zoë,Zoë.npz,")
    assert "Zoë" in (tmp_path / "grades" / "feedback" / "Zoë.txt").read_text("utf-8")


@pytest.mark.parametrize("rule", ["natural_pays", "bets", "penetration"])
def test_a_rule_too_large_for_a_float_is_refused(cli, rule):
    assert cli(f"evaluate shoe dealer --rule {rule}={'9' * 400}").is_error(rule, "must be a number")


@pytest.mark.parametrize("command", ["playground", "report dealer"])
@pytest.mark.parametrize("name", ["path", "legend", "rules"])
def test_a_rule_with_the_name_of_an_argument_is_unknown(cli, command, name):
    assert cli(f"{command} --rule {name}=1").is_error("unknown", name)


def test_a_card_is_not_discounted(cli):
    assert cli("solve twenty-one --rule decks=none --gamma 0.9 --out card.html").is_error("card", "no gamma")
