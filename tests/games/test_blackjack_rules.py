"""Each sentence of Blackjack's rules, on stacked cards: player, upcard, player, any hole card, then draws."""

import pytest
from helpers import BLACKJACK, DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER, Dealt

DECLINE = STAND


def hand(cards, *actions, **options):
    return Dealt(BLACKJACK, cards, *actions, **options)


@pytest.mark.parametrize(
    ("cards", "actions", "options", "paid"),
    [
        pytest.param("10 6 9 10 2", [STAND], {}, 1, id="the higher total wins even money"),
        pytest.param("10 6 7 10 2", [STAND], {}, -1, id="the lower total loses"),
        pytest.param("10 6 8 10 2", [STAND], {}, 0, id="a tie is a push"),
        pytest.param("2 6 3 10 K", [STAND], {}, 1, id="a dealer bust loses to any live hand"),
        pytest.param("10 6 6 K 10 K", [HIT], {}, -1, id="a bust loses whatever the dealer would do"),
        pytest.param("A 6 K 10", [STAND], {}, 1.5, id="a natural pays 3 to 2"),
        pytest.param("A 6 K 10", [STAND], {"natural_pays": 1.2}, 1.2, id="natural_pays"),
        pytest.param("10 7 9 K", [INSURE, STAND], {}, 2, id="insurance won against a 7"),
        pytest.param("10 7 9 A", [INSURE, STAND], {}, 0.5, id="insurance lost"),
        pytest.param("10 7 6 K Q", [INSURE, HIT], {}, 0, id="insurance is settled after a bust"),
        pytest.param("10 9 6 Q", [INSURE, SURRENDER], {}, 0.5, id="insurance is settled after a surrender"),
        pytest.param("A A K K", [INSURE], {}, 1, id="an insured natural against a natural"),
        pytest.param("A A K 5", [INSURE], {}, 1, id="an insured natural against none"),
        pytest.param("10 7 9 K", [9, STAND], {"wager_steps": 4}, 1.25, id="partial insurance"),
        pytest.param("5 6 6 9 10 2", [DOUBLE], {}, 2, id="a double wins twice"),
        pytest.param("5 6 6 2 10 2", [DOUBLE], {}, -2, id="a double takes exactly one card"),
        pytest.param("5 6 6 9 10 2", [8], {"wager_steps": 4}, 1.75, id="a partial double"),
        pytest.param("K 6 10 9 7 10 2", [SPLIT, STAND, STAND], {}, 0, id="K and 10 split, each for the wager"),
        pytest.param("A 6 A 9 8 10 2", [SPLIT], {}, 2, id="split Aces get one card each"),
        pytest.param("A 6 A K K 10 2", [SPLIT], {}, 2, id="21 after a split is no natural"),
        pytest.param("A 6 A K K 10 5", [SPLIT], {}, 0, id="21 after a split pushes a drawn 21"),
        pytest.param("A 6 A A A 10 K", [SPLIT], {"max_hands": 4}, 2, id="Aces are never split again"),
        pytest.param("8 6 8 8 K 9 10 K", [SPLIT, HIT, STAND], {}, 0, id="a bust split hand against a bust dealer"),
        pytest.param("8 6 8 3 9 10 10 K", [SPLIT, DOUBLE, STAND], {}, 3, id="a double after a split"),
        pytest.param("10 6 6 10", [SURRENDER], {}, -0.5, id="surrender costs half"),
        pytest.param("10 K 6 A", [DECLINE, SURRENDER], {}, -0.5, id="surrender comes before a natural"),
        pytest.param("10 A 6 K", [DECLINE, SURRENDER], {"surrender": "any"}, -0.5, id="surrender against an Ace"),
        pytest.param("5 K 6 10 A", [DECLINE, DOUBLE], {}, -2, id="a dealer natural takes a double"),
        pytest.param("9 K 9 A A A", [DECLINE, SPLIT, STAND, STAND], {}, -2, id="a dealer natural takes a split"),
        pytest.param("5 K 6 10 A", [DECLINE, HIT, STAND], {}, -1, id="a dealer natural beats a drawn 21"),
        pytest.param("A K K A", [DECLINE], {}, 0, id="a dealer natural pushes a natural"),
        pytest.param("10 6 8 A 4", [STAND], {}, 1, id="the dealer stands on soft 17"),
        pytest.param("10 6 8 A 4", [STAND], {"hit_soft_17": True}, -1, id="hit_soft_17"),
        pytest.param("10 6 8 10 A 4", [STAND], {"hit_soft_17": True}, 1, id="hard 17 stands even so"),
        pytest.param("5 K 6 A", [DECLINE], {"peek": True}, -1, id="a peek ends the round after insurance"),
        pytest.param("5 A 6 K", [INSURE], {"peek": True}, 0, id="insurance against a peeked natural"),
        pytest.param("5 K 6 A", [STAND], {"preset": "vegas"}, -1, id="late surrender is too late for a natural"),
        pytest.param("5 6 6 10 9 2", [DOUBLE], {"peek": True}, 2, id="the hole card is the fourth"),
    ],
)
def test_payout(cards, actions, options, paid):
    assert hand(cards, *actions, **options).paid == pytest.approx(paid)


@pytest.mark.parametrize(("insurance", "upcards"), [("seven_up", "7 8 9 10 J Q K A"), ("ace", "A"), ("none", "")])
def test_insurance_is_offered_first_and_only_on_its_upcards(insurance, upcards):
    for upcard in ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]:
        legal = hand(f"10 {upcard} 9", insurance=insurance).legal
        assert legal == {DECLINE, INSURE} if upcard in upcards.split() else INSURE not in legal


@pytest.mark.parametrize(
    ("cards", "actions", "options", "legal"),
    [
        ("10 6 6", [], {}, {STAND, HIT, DOUBLE, SURRENDER}),
        ("K 6 10", [], {}, {STAND, HIT, DOUBLE, SPLIT, SURRENDER}),
        ("K 6 10", [], {"max_hands": 1, "surrender": "none"}, {STAND, HIT, DOUBLE}),
        ("10 A 6", [DECLINE], {}, {STAND, HIT, DOUBLE}),
        ("2 6 3 4", [HIT], {}, {STAND, HIT}),
        ("5 6 6 K", [HIT], {}, {STAND, HIT}),  # a drawn 21 may still hit
        ("K 6 K A", [SPLIT], {}, {STAND, HIT, DOUBLE}),  # and so may 21 on a split hand
        ("A 6 K", [], {}, {STAND}),
        ("8 6 8 8", [SPLIT], {}, {STAND, HIT, DOUBLE}),
        ("8 6 8 8", [SPLIT], {"max_hands": 3}, {STAND, HIT, DOUBLE, SPLIT}),
        ("8 6 8 8 8", [SPLIT, SPLIT], {"max_hands": 3}, {STAND, HIT, DOUBLE}),
        ("8 6 8 3", [SPLIT], {"double_after_split": False}, {STAND, HIT}),
        ("5 6 6", [], {"wager_steps": 3}, {STAND, HIT, DOUBLE, SURRENDER, 6, 7}),
        ("5 9 6", [], {"wager_steps": 3}, {DECLINE, INSURE, 8, 9}),
        ("10 A 6", [DECLINE], {"preset": "european"}, {STAND, HIT, DOUBLE}),
    ],
)
def test_legal_moves(cards, actions, options, legal):
    assert hand(cards, *actions, **options).legal == legal


def test_hands_with_several_aces():
    dealt = hand("A 6 A A 8 A 9")
    totals = [(dealt.seen["total"], dealt.seen["usable_ace"])]
    for _ in range(4):
        dealt.play(HIT)
        totals.append((dealt.seen["total"], dealt.seen["usable_ace"]))
    assert totals == [(12, 1), (13, 1), (21, 1), (12, 0), (21, 0)]


def test_a_split_plays_each_hand_out_before_the_next_gets_a_card():
    dealt = hand("K 6 10 Q 2 3 4 5 10 2", SPLIT, SPLIT, HIT, STAND, STAND, STAND, max_hands=4)
    assert dealt.info["hands"] == [["K", "2", "3"], ["Q", "4"], ["10", "5"]]
    assert (dealt.info["dealer"], dealt.paid) == (["6", "10", "2"], -3)


@pytest.mark.parametrize(
    ("cards", "actions", "dealer"),
    [
        ("10 2 6 K 3 4", [HIT], "2 3"),
        ("A 2 K 3 4", [STAND], "2 3"),
        ("10 2 6 3 4", [SURRENDER], "2 3"),
        ("10 2 6 3 4 7 A 9", [STAND], "2 3 4 7 A"),
    ],
)
def test_the_dealer_takes_a_second_card_and_more_only_for_a_waiting_hand(cards, actions, dealer):
    assert hand(cards, *actions).info["dealer"] == dealer.split()


def test_the_second_hand_sees_the_first_and_the_insurance():
    dealt = hand("8 9 8 3 9 2", INSURE, SPLIT)
    assert dealt.seen | {"waiting_card": 8, "insured": 1, "finished_1": 0, "total": 11} == dealt.seen
    dealt.play(DOUBLE)
    assert dealt.seen | {"waiting_card": 0, "insured": 1, "finished_1": 6, "doubled_1": 1, "total": 10} == dealt.seen


def test_a_round_with_no_decision_takes_one_forced_step():
    dealt = hand("A 5 K 9")
    assert (dealt.seen["forced"], dealt.done, dealt.info["dealer"]) == (1, False, ())
    assert dealt.play(STAND).info["outcome"] == "win"
