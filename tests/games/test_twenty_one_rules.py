"""Each sentence of Twenty-One's rules, on stacked cards: one to each seat, a second, then the twists."""

import pytest
from helpers import MATCH, TWENTY_ONE, Dealt

STICK, TWIST = 0, 1


def play_out(cards, seat, stick_at=17, **options):
    dealt = Dealt(TWENTY_ONE, cards, seat=seat, **options)
    while not dealt.done:
        dealt.play(int(dealt.seen["total"] < stick_at and TWIST in dealt.legal))
    return dealt


@pytest.mark.parametrize("seat", range(4))
@pytest.mark.parametrize(
    ("cards", "hands"),
    [
        ("7 4 A 7  6 Q 8 3  J 6 4 A K", ["7 6 J", "4 Q 6", "A 8", "7 3 4 A K"]),
        ("Q 4 6 8  7 3 J 4  5 2 5 5 K", ["Q 7", "4 3 5 2 5", "6 J 5", "8 4 K"]),
    ],
)
def test_the_published_examples(cards, hands, seat):
    dealt = play_out(cards, seat, players=4)
    assert dealt.info["hands"] == [hand.split() for hand in hands]
    assert (dealt.info["winners"], dealt.paid) == ([1], seat == 1)


@pytest.mark.parametrize(
    ("cards", "players", "winners"),
    [
        pytest.param("10 10 9 8", 2, [0], id="the highest total wins"),
        pytest.param("10 10 K 8 8 7", 3, [0, 1], id="equal best hands each win"),
        pytest.param("2 2 2 3  3 4 7  3 4 8", 2, [1], id="of two tricks the higher wins"),
        pytest.param("2 2 2 3  3 4 7  3 4 6", 2, [0, 1], id="equal tricks draw"),
        pytest.param("2 10 2 7  3 5 K", 2, [1], id="five cards over 21 are bust"),
        pytest.param("A K 5 K A 6", 3, [0, 1], id="every holder of a natural wins"),
        pytest.param("5 A 6 K", 2, [1], id="a natural ends the round before any turn"),
        pytest.param("10 10 10 6 6 2 K K", 3, [2], id="everyone else bust"),
    ],
)
def test_winners(cards, players, winners):
    for seat in range(players):
        assert play_out(cards, seat, players=players).info["winners"] == winners


def test_a_trick_beats_twenty_one():
    assert play_out("2 10 2 5  3 3 7  6", 0).info["winners"] == [0]


def test_when_all_the_others_are_bust_the_dealer_takes_no_card():
    dealt = Dealt(TWENTY_ONE, "10 10 6 2 K K", seat=1)
    assert (dealt.legal, dealt.seen["forced"]) == ({STICK}, 1)
    assert (dealt.play(STICK).paid, dealt.info["hands"][1]) == (1, ["10", "2"])


def test_the_turn_ends_at_the_fifth_card_and_21_may_twist():
    assert Dealt(TWENTY_ONE, "2 10 2 K 2 2 3", TWIST, TWIST, TWIST, seat=0).paid == 1
    assert Dealt(TWENTY_ONE, "5 10 6 K K", TWIST, seat=0).legal == {STICK, TWIST}


def test_the_dealer_is_free_to_choose():
    assert Dealt(TWENTY_ONE, "10 10 9 8 2", TWIST, STICK, seat=1).paid == 1


def test_a_seat_knows_who_is_bust_and_how_many_cards_the_rest_hold():
    seen = Dealt(TWENTY_ONE, "7 4 A 7  6 Q 8 3  J 6", seat=3, players=4).seen
    assert [seen[f"seat_{seat}_shows"] for seat in range(3)] == [1, 3, 2]
    assert seen["dealer_upcard"] == 0
    assert Dealt(TWENTY_ONE, "7 4 6 Q", seat=0, dealer_upcard=True).seen["dealer_upcard"] == 4


@pytest.mark.parametrize(("reward", "paid"), [("tally", [1, 1, 0]), ("share", [1, 0.5, 0]), ("signed", [1, 0, -1])])
def test_rewards(reward, paid):
    assert [play_out(cards, 0, reward=reward).paid for cards in ("K K 9 8", "K K 9 9", "K K 8 9")] == paid


def test_opponents_by_seat():
    for opponents in (["stick-12", "stick-21"], ["stick-12", None, "stick-21"]):
        hands = play_out("10 10 10 3 9 9 2", 1, players=3, opponents=opponents).info["hands"]
        assert list(map(len, hands)) == [2, 2, 3]


@pytest.mark.parametrize("pay", ["round", "match"])
def test_a_match_has_ten_rounds_a_tally_and_a_deal_that_moves_left(pay):
    dealt = Dealt(MATCH, "", players=3, seat=0, pay=pay)
    seats, wins, paid = [], [0, 0, 0], 0
    while not dealt.done:
        seen = dealt.seen
        assert [seen["round"], seen["tally"], seen["tally_left_1"], seen["tally_left_2"]] == [
            len(seats),
            *wins,
        ]
        paid += dealt.play(STICK).reward
        seats.append(seen["seat"])
        wins = [won + (player in dealt.info["winners"]) for player, won in enumerate(wins)]
    assert seats == [0, 2, 1] * 3 + [0]  # the first player deals next
    assert dealt.info["tally"] == wins
    assert paid == (wins[0] if pay == "round" else wins[0] == max(wins))


def test_equal_tallies_share_the_match():
    assert Dealt(MATCH, "K K 9 9", STICK, seat=0, rounds=1, pay="match", reward="share").paid == 0.5
