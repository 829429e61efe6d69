import csv
from pathlib import Path

import pytest
from helpers import CHARTS, OPTIMUM
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import twentyone
from twentyone.cli import demo as demo_command
from twentyone.cli.train import ALGORITHMS
from twentyone.training.settings import algorithms, read_config


def test_solve(cli):
    solved = cli("solve blackjack --json --out best.csv --out best.npz --out best.png").json
    assert (solved["value"], solved["composition_value"], solved["method"]) == (
        pytest.approx(OPTIMUM),
        pytest.approx(OPTIMUM),
        "exact",
    )
    assert (solved["chart"]["11"]["6"], len(solved["action_values"])) == ("Dh", 550)
    assert solved["dealer"]["A"]["blackjack"] == pytest.approx(4 / 13)
    assert [cli(f"evaluate blackjack best.{kind} --json").json["regret"] for kind in ("csv", "npz")] == [0, 0]
    assert Image.open("best.png").width > 1000
    hand = cli("solve blackjack --hand A,A --upcard 6 --json").json
    assert (hand["best"], hand["value"]) == ("split", pytest.approx(0.6673800949))


def test_effects(cli):
    effects = {
        (one["option"], one["setting"]): one["effect"]
        for one in cli("solve blackjack --effects --json").json["effects"]
    }
    assert effects["surrender", "none"] == pytest.approx(-0.006817609355908872 - OPTIMUM, abs=1e-9)
    by_option = {
        one["option"]: one
        for one in cli("solve twenty-one --rule decks=none --rule seat=0 --effects --json").json["effects"]
    }
    assert by_option["dealer_upcard"]["value"] == pytest.approx(0.521267619, abs=1e-9)


@pytest.mark.parametrize("game", ["blackjack", "twenty-one", "classic", "shoe", "match"])
def test_every_game_solves_evaluates_and_compares_in_words_and_in_json(cli, game):
    rule = "--rule max_hands=1" if game == "shoe" else ""
    for line in (f"solve {game} {rule}", f"evaluate {game} dealer --simulate 5000"):
        assert f"{cli(f'{line} --json').json['value']:+.4f}"[:-1] in cli(line).out
    rows = list(csv.DictReader(cli(f"compare {game} random optimal --simulate 20000 --csv").out.splitlines()))
    assert [row["policy"] for row in rows] == ["optimal", "random"]


def test_evaluate_json(cli):
    result = cli("evaluate blackjack dealer --rule decks=6 --rule peek=true --json").json
    assert (result["method"], result["regret_from"], result["rates_method"]) == (
        "exact",
        "best chart",
        "simulated",
    )
    assert sum(mistake["cost"] for mistake in result["mistakes"]) == pytest.approx(result["regret"])
    assert cli("evaluate match dealer --simulate 1000 --json").json["regret"] is None
    shoe = cli("evaluate shoe hi-lo --simulate 100000 --bankroll 50 --plot edge.png --rule bets=1,10 --json").json[
        "shoe"
    ]
    assert (shoe["bankroll"], shoe["mean_bet"] > 2, Path("edge.png").exists()) == (50, True, True)


def test_what_a_chart_leaves_out_is_said_once_on_standard_error(cli):
    outcome = cli(f"compare blackjack {CHARTS / 'plain.csv'} dealer --json")
    assert (outcome.err.count("assumed"), outcome.json["ranking"][0]["regret"]) == (1, 0)


def test_a_run_is_scored_under_its_own_rules_unless_told_otherwise(cli):
    trained = cli("train blackjack --steps 2e5 --rule hit_soft_17=true --out run --json").json
    assert cli("evaluate blackjack run --json").json["value"] == trained["value"]
    assert cli("evaluate blackjack run --rule hit_soft_17=false --json").json["value"] != trained["value"]
    assert cli("evaluate twenty-one run").is_error("not for twenty-one")
    assert cli("train blackjack --out run").is_error("already holds a run")
    assert cli("train blackjack --steps 2e5 --out run --resume --json").json == trained
    assert cli("train --seed 5 --out run --resume").is_error("seed=0")


def test_settings_come_from_a_file_and_flags_override_them(cli):
    Path("run.toml").write_text(
        'game = "classic"\nseed = 3\nsteps = 1e3\n[settings]\nrecency = 2\n[rules]\nsab = false'
    )
    cli("train --config run.toml --set recency=4 --out run")
    saved = Path("run/run.json").read_text()
    assert all(part in saved for part in ('"seed": 3', '"steps": 1000,', '"recency": 4.0', '"sab": false'))
    Path("run.toml").write_text("stpes = 1")
    assert cli("train classic --config run.toml").is_error("did you mean 'steps'")


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(0, 2**62),
)
def test_a_settings_file_is_read_however_it_was_saved(tmp_path, encoding, line_end, seed):
    text = f'# réglages\nseed = {seed}\n\n[rules]\ndecks = "none"\nsurrender = "none"\n'
    (tmp_path / "run.toml").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert read_config(tmp_path / "run.toml") == {
        "seed": seed,
        "rules": {"decks": None, "surrender": "none"},
        "settings": {},
    }


def test_equilibrium_and_tournament(cli):
    found = cli("equilibrium twenty-one --rule players=3 --rule decks=none --out nash.npz --json").json
    assert found["nash_conv"] == sum(found["gains"]) <= 1e-6
    against_itself = cli("evaluate twenty-one nash.npz --rule opponents=nash.npz --json").json
    assert against_itself["value"] == pytest.approx(sum(found["values"]) / 3)
    assert (
        cli("compare twenty-one nash.npz stick-12 --tournament --simulate 60000 --json").json["ranking"][0]["policy"]
        == "nash.npz"
    )
    assert "knows its very cards" in cli("equilibrium twenty-one").out


def test_the_demo_opens_with_its_finding_and_fits_100_columns(cli, monkeypatch):
    title, game, rules, _ = demo_command.GAMES["twenty-one-face-up"]
    small = title, game, rules | {"players": 2, "decks": None}, {"q-learning": 300_000, "model-based": 10}
    monkeypatch.setattr(demo_command, "GAMES", {"small": small})
    monkeypatch.setattr(demo_command, "_train_side_by_side", lambda jobs: [twentyone.train(**job) for job in jobs])
    monkeypatch.setenv("COLUMNS", "200")
    lines = cli("demo").out.splitlines()
    assert lines[0].startswith("1 of the 2 agents clearly beat the documented rule")
    assert max(map(len, lines)) <= 100
    values = [twentyone.evaluate(one, game, **small[2]).value for one in ("stick-17", "runs/demo/small-q-learning")]
    assert f"{title} {values[0]:+.4f} {values[1]:+.4f} q-learning" in " ".join(" ".join(lines).split())


@pytest.mark.slow
def test_the_demo_trains_compares_and_draws(cli, monkeypatch):
    for key, (title, game, rules, budgets) in list(demo_command.GAMES.items())[1:]:
        monkeypatch.setitem(demo_command.GAMES, key, (title, game, rules | {"players": 2}, budgets))
    demo = cli("demo --budget 0.003 --json").json
    assert "<html" in Path(demo.pop("playground")).read_text()
    folder = Path(demo.pop("folder"))
    assert "Findings" in Path(demo.pop("report")).read_text()
    assert (len(demo), len(list(folder.glob("*.png")))) == (3, 10)
    for game in demo.values():
        ranking = [row["policy"] for row in game["ranking"]]
        assert (ranking[0], {"random", "q-learning", "maskable-ppo"} < set(ranking)) == ("optimal", True)


@pytest.mark.slow
def test_the_demos_agents_learn(cli):
    demo = cli("demo --json").json
    for name in ("blackjack", "twenty-one-face-down", "twenty-one-face-up"):
        regrets = {row["policy"].split()[0]: row["regret"] for row in demo[name]["ranking"]}
        assert max(regrets["q-learning"], regrets["maskable-ppo"]) < (
            0.005 if name == "blackjack" else regrets["stick-17"]
        )


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("solve poker", "unknown game"),
        ("solve", "GAME"),
        ("slove blackjack", "slove"),
        ("solve blackjack --rule decks", "NAME=VALUE"),
        ("solve blackjack --rule decks=12", "1 to 8"),
        ("solve blackjack --hand 10,6", "--upcard"),
        ("solve blackjack --hand A,A,A,A --upcard A --rule decks=1", "only 4"),
        ("solve blackjack --out best.doc", ".csv"),
        ("solve classic --out /dev/null/best.csv", "/dev/null"),
        ("evaluate blackjack absent.csv", "absent.csv"),
        ("evaluate blackjack dealer --simulate 0", "rounds"),
        ("evaluate blackjack dealer --simulate 9999999999999", "1,000,000,000,000"),
        ("evaluate blackjack dealer --simulate many", "--simulate"),
        ("evaluate shoe dealer --precision 0", "precision"),
        ("compare blackjack dealer random --tournament", "twenty-one"),
        ("train", "GAME"),
        ("train classic --resume", "--out"),
        ("train shoe --rule max_hands=4 --rule wager_steps=4", "--rule play=POLICY"),
        ("equilibrium blackjack", "only twenty-one"),
        ("play shoe", "blackjack or twenty-one"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(cli, line, word):
    assert cli(line).is_error(word)


def test_the_help_lists_every_algorithm_and_warns_of_zips(cli):
    assert sorted(ALGORITHMS.replace(" or ", ", ").split(", ")) == sorted(algorithms())
    assert "can run code" in " ".join(cli("evaluate --help").out.split())
