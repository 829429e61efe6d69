import re

import pytest

from twentyone.cli.terminal import Terminal
from twentyone.envs.common.multiagent_base import Seats
from twentyone.games.cards import parse_ranks


@pytest.fixture
def stacked(monkeypatch):
    start = Seats.start
    return lambda cards: monkeypatch.setattr(Seats, "start", lambda seats: start(seats, parse_ranks(cards)))


def test_any_legal_amounts_and_mistyped_keys(cli, stacked):
    stacked("5 9 6  K K")
    outcome = cli("play blackjack --rounds 1", "lots\n101\nnan\n20\nx\ni\n11\n2.5\nd\n7\n")
    assert (outcome.out.count("Type an amount"), outcome.out.count("Type s, i")) == (4, 1)
    assert "Final bankroll 132 (+32)" in outcome.out


def test_only_what_the_bankroll_covers_is_offered(cli, stacked):
    stacked("8 6 8 10 5")
    out = cli("play blackjack --bankroll 10", "10\ns\n").out
    assert "split" not in out and "double" not in out and "The bankroll is gone" in out


def test_the_coach_shows_values_and_prices_mistakes(cli, stacked):
    stacked("A 6 A")
    out = cli("play blackjack --coach", "10\ns\n").out
    assert "split +0.6674 (best)" in out
    assert "8.2108 chips  A,A v 6: stand, where the best was split" in out


@pytest.mark.parametrize("game", ["blackjack", "twenty-one"])
def test_the_end_of_input_quits_cleanly(cli, game):
    outcome = cli(f"play {game} --seed 1")
    assert (outcome.status, outcome.err) == (0, "")


def test_more_rounds_than_a_machine_word_holds_are_played_until_the_person_quits(cli):
    outcome = cli(f"play blackjack --rounds {'9' * 30}", "q\n")
    assert (outcome.status, outcome.err) == (0, "")
    assert "Round 1." in outcome.out and "Final bankroll 100" in outcome.out


@pytest.mark.parametrize(
    "game", ["blackjack --rounds 60 --bankroll 9999", "twenty-one --rule decks=none --rule players=3"]
)
def test_the_coach_finds_no_fault_in_the_optimal_agent(cli, game):
    assert "mistakes made: 0." in cli(f"play {game} --watch optimal --coach --seed 1").out
    assert "mistakes made: 0." not in cli(f"play {game} --watch random --coach --seed 1").out


def test_a_match_keeps_a_tally_sheet(cli):
    out = cli(
        "play twenty-one --player human,stick-17,random,never-bust,optimal --rule decks=none --seed 2",
        "s\n" * 10,
    ).out
    rounds = [line.split()[1:] for line in out.split("Tally sheet")[1].splitlines() if re.match(r"\d+ ", line)]
    totals = re.search(r"Total(.*)", out)[1].split()
    assert len(rounds) == 10
    assert [column.count("1") for column in zip(*rounds, strict=True)] == list(map(int, totals))


def test_each_hand_is_hidden_from_the_next_person(cli, stacked, monkeypatch):
    stacked("9 Q 8 J")
    monkeypatch.setattr(Terminal, "wipe", lambda terminal: print("\f"))
    screens = cli("play twenty-one --player human --player human --rounds 1", "\ns\n\ns\n").out.split("\f")
    shown = [sorted(re.findall(r"(\w)[♠♥♦♣]", screen)) for screen in screens]
    assert shown == [[], ["8", "9"], [], ["J", "Q"], ["8", "9", "J", "Q"]]
    assert "Pass the keyboard to Person B" in screens[2]


def test_people_have_names_and_the_coach_has_units(cli, stacked):
    stacked("10 9 7 9")
    out = cli("play twenty-one --player Zoë=human --player Robot=stick-17 --rounds 1 --coach", "t\ns\n").out
    assert "Zoë, seat 0" in out and "Robot, seat 1" in out
    assert re.search(r"stick \d+\.\d% \(best\), twist \d+\.\d%\. That is your chance of winning", out)
    assert re.search(r"0\.\d+ wins  Zoë, hard 17, 2 cards, seat 0: twist", out)
    assert cli("play twenty-one --player =human --player human").is_error("Ann=human")
