"""The family's card is in plain words, is true under each option, and fits a phone and one sheet of paper."""

import re
from pathlib import Path

import pytest

import twentyone

ROWS = """() => [...document.querySelectorAll("tbody")].map(
    seat => [...seat.rows].slice(1).map(row => [...row.cells].map(cell => cell.innerText)))"""
SPILLS = """() => [...document.querySelectorAll("td, th, p, li")].filter(
    one => one.scrollWidth > one.clientWidth || one.getBoundingClientRect().right > innerWidth).length"""


@pytest.fixture
def card(cli, browser):
    page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)

    def card(rules, game="twenty-one"):
        flags = " ".join(f"--rule {rule}" for rule in ["decks=none", *rules.split()])
        assert cli(f"solve {game} {flags} --out card.html").status == 0
        page.goto(Path("card.html").resolve().as_uri())
        return page

    yield card
    page.close()


@pytest.mark.parametrize(
    ("game", "rules", "wanted"),
    [
        (
            "twenty-one",
            "players=3",
            ["3 players", "everyone else sticks on 17 or more", "You play second", "wins with"],
        ),
        ("twenty-one", "seat=1 reward=signed", ["In 1,000 rounds, you can", "points with", "takes 1 point away"]),
        ("twenty-one", "dealer_upcard=true reward=share", ["face-up card", "share the point", "the other player"]),
        ("twenty-one", "players=3 opponents=random,stick-22", ["the second of the others always twists"]),
        ("twenty-one", "opponents=stick-15,dealer", ["plays first sticks on 15 or more and the dealer sticks on 17"]),
        ("twenty-one", "card_weights=0,1,1,1,1,1,1,1,1,4", ["A: 0, 2: 1", "A dash is"]),
        ("match", "rounds=2 pay=match", ["no notice of the score", "wins with"]),
    ],
)
def test_the_card_says_in_plain_words_what_it_is_for(card, game, rules, wanted):
    text = card(rules, game).inner_text("body")
    assert [words for words in wanted if words not in text] == []
    assert re.findall(r"=|[Ss]eat|stick-|\d\.\d", text) == []


def test_a_file_is_not_taken_for_the_built_in_policy_of_its_name(card):
    twentyone.save_policy("stick-12", "random.npz", "twenty-one", decks=None)
    assert "tosses a coin" not in card("opponents=random.npz").inner_text("body")


def test_playing_as_the_card_reads_wins_as_often_as_it_says(card):
    page = card("players=3")
    seats = [{line: cells for line, *cells in rows} for rows in page.evaluate(ROWS)]

    def reader(observation):
        total, _, soft, cards, seat, forced, *shows = map(int, observation)
        stuck = sum(held > 1 for held in shows)
        if forced or 5 in shows:
            return int(not forced)
        (cells,) = (cells for line, cells in seats[seat].items() if line.startswith(str(stuck or "Nobody")))
        cell = cells[3 * soft + cards - 2]
        return int(cell == "twist" or total < int(cell))

    result = twentyone.evaluate(reader, "twenty-one", players=3, decks=None)
    assert f"about {1000 * result.value:.0f} wins with this card" in page.inner_text("body")
    assert result.regret < 0.001


def test_what_cannot_happen_gets_no_advice(card):
    never_bust, stuck = card("players=3 seat=1 opponents=stick-2").evaluate(ROWS)[0]
    assert set(never_bust[1:]) == {"\N{EN DASH}"} and "\N{EN DASH}" not in stuck


def test_the_largest_card_fits_a_phone_and_one_sheet(card):
    page = card("players=5 opponents=stick-15,stick-16,stick-17,random,four-lines card_weights=1,1,1,1,1,1,1,1,2,4")
    assert page.evaluate(SPILLS) == 0
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
