from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from helpers import HIT, INSURE, SHOE, SPLIT, STAND, Dealt, Z, agrees, error_of, returns_through
from hypothesis import example, given
from hypothesis import strategies as st

import twentyone
from twentyone.games.blackjack.game import Blackjack
from twentyone.games.blackjack.shoe_game import BlackjackShoe
from twentyone.games.blackjack.table import OVER
from twentyone.games.cards import HI_LO, PACK_COUNTS, VALUES, cards_of
from twentyone.solvers.analysis import ANY_HAND
from twentyone.solvers.blackjack.count_effects import index_plays, removal_effects

BET_1, BET_2, BET_4, BET_8 = 0, 6, 7, 8


def in_the_shoe(table):
    gone = np.unpackbits(table.shoe.dealt.astype("<u4").view(np.uint8), bitorder="little")[: table.shoe.places]
    return Counter((np.flatnonzero(gone == 0) % 52).tolist())


def on_the_table(table, players):
    places = [(seat, i) for seat in range(players) for i in range(table.seats[seat].hand_count)]
    hands = [table.seats[seat].hands[i] for seat, i in places if 4 * seat + i >= table.gathered]
    return Counter(card for hand in (table.dealer, *hands) for card in cards_of(hand))


def greedy_for_cards(seen):
    return np.where(seen[:, 4], SPLIT, HIT)


@given(
    st.integers(0, 2**32),
    st.integers(1, 7),
    st.integers(1, 2),
    st.booleans(),
    st.floats(0, 1),
    st.booleans(),
    st.just(""),
)
@example(0, 7, 1, False, 1.0, True, "2 3 4 5 6 7 8  A  2 3 4 5 6 7 8  2 2 9 9 9 9 K K K K 3 3")
def test_cards_are_conserved_and_only_shown_ones_are_counted(seed, players, decks, peek, penetration, greedy, cards):
    game = BlackjackShoe.from_options(
        decks=decks,
        players=players,
        seat=players - 1,
        max_hands=4,
        peek=peek,
        penetration=penetration,
        observe="composition",
    )
    others = twentyone.Policy(game, greedy_for_cards, ignores=game.fields[5:]) if greedy else "random"
    env, rng = gym.make(SHOE, others=others, **game.options()).unwrapped, np.random.default_rng(seed)
    _, info = env.reset(seed=seed, options={"cards": cards})
    table, discards, done = env.tables[0], Counter(), False
    while not done:
        observation, _, done, _, info = env.step(int(rng.choice(np.flatnonzero(info["action_mask"]))))
        discards = Counter() if table.ran_out else discards
        stacked = Counter(table.shoe.stack[: table.shoe.stacked].tolist())
        held = on_the_table(table, players)
        assert in_the_shoe(table) + stacked + held + discards == dict.fromkeys(range(52), decks)
        hidden = cards_of(table.dealer)[1:] if table.phase != OVER else []
        unseen = np.bincount(VALUES[[*(in_the_shoe(table) + stacked).elements(), *hidden]], minlength=11)[1:]
        assert observation[-10:].tolist() == unseen.tolist()
        if unseen.any():
            assert observation[-11] - 10 == np.clip(-52 * (unseen @ HI_LO[1:]) // unseen.sum(), -10, 10)
        discards += held if table.phase == OVER else Counter()
    assert table.gathered or not cards  # the example needs more than the whole pack for one round


def test_bets_the_order_of_seats_and_the_count():
    dealt = Dealt(SHOE, "2 10 K  6  3 9 A  10 5", decks=1, players=3, seat=1, others="stick-5")
    assert dealt.legal == {BET_1, BET_2, BET_4, BET_8}
    seen = dealt.play(BET_4).seen
    assert (seen["total"], seen["bet"], seen["true_count"] - 10) == (19, 2, 0)
    dealt.play(STAND)
    assert (dealt.reward, dealt.done, dealt.seen["betting"]) == (-4, False, 1)
    assert dealt.info["seats"] == [[["2", "3"]], [["10", "9"]], [["K", "A"]]]
    assert Dealt(SHOE, "2 3 4 5 10", BET_1, STAND, decks=1).seen["true_count"] - 10 == 3 * 52 // 47


def test_with_no_count_each_card_is_shown_once():
    env = gym.make(SHOE, observe="none", peek=True, players=3, decks=2)
    observation, _ = env.reset(seed=0)
    shown, done = np.zeros(10, int), False
    while not done:
        observation, _, done, _, _ = env.step(0)
        shown += observation[-10:]
    left = np.bincount(VALUES[list(in_the_shoe(env.unwrapped.tables[0]).elements())], minlength=11)[1:]
    assert (shown + left == 2 * PACK_COUNTS).all()
    assert 0 < left.sum() <= 26


@pytest.mark.parametrize("players", [1, 3])
def test_with_a_shuffle_after_each_round_the_value_is_the_solvers(players, budget):
    dealt = twentyone.evaluate(
        "optimal", SHOE, decks=1, penetration=0, players=players, seat=players - 1, simulate=budget(3e6)
    )
    assert dealt.rounds == dealt.shoe.shoes
    assert abs(dealt.value - twentyone.solve(decks=1).value) < Z * error_of(dealt)


def test_the_simulator_and_the_environment_agree():
    result = twentyone.evaluate("random", SHOE, decks=1, simulate=3_000_000)
    assert agrees(
        returns_through(SHOE, "random", episodes=2, decks=1), result.value * result.rounds / result.shoe.shoes
    )


@pytest.mark.slow
def test_under_vegas_rules_the_edge_rises_half_a_percent_a_count_and_insurance_pays_from_3():
    edges = [
        one
        for one in twentyone.evaluate("optimal", SHOE, preset="vegas", simulate=30_000_000).shoe.edges
        if abs(one.true_count) < 6
    ]
    errors = np.array([(one.interval[1] - one.edge) / 1.96 for one in edges])
    fit, covariance = np.polyfit(
        [one.true_count for one in edges], [one.edge for one in edges], 1, w=1 / errors, cov="unscaled"
    )
    # One true count is one low card out, or one high card in, for each pack.
    by_removal = 6 * np.average(
        HI_LO[1:] * removal_effects(Blackjack.from_options(preset="vegas")),
        weights=HI_LO[1:] ** 2 * PACK_COUNTS,
    )
    assert abs(fit[0] - by_removal) < Z * covariance[0, 0] ** 0.5
    assert fit[0] == pytest.approx(0.005, abs=0.001)
    plays = {
        (one.hand, one.upcard): one
        for one in index_plays(BlackjackShoe.from_options(preset="vegas", max_hands=2, surrender="none"))
    }
    assert plays[ANY_HAND, 1].true_count == pytest.approx(3, abs=0.25)
    assert plays[(0, 16), 10].true_count == pytest.approx(0.5, abs=1)  # the best known of all counters' plays


@pytest.mark.slow
def test_hi_lo_wins_and_flat_bets_do_not():
    ranking = twentyone.compare(["optimal", "hi-lo"], SHOE, simulate=8_000_000)
    assert ranking["hi-lo"].shoe.interval_99[0] > 0 > ranking["optimal"].shoe.interval_99[1]
    assert ranking["optimal"].shoe.risk_of_ruin(10**6) == 1


@pytest.mark.slow
def test_intervals_over_shoes_are_as_wide_as_the_spread_between_seeds():
    env = gym.make(SHOE)
    policy = twentyone.as_policy("hi-lo", env)
    results = [twentyone.evaluate(policy, env, simulate=20_000, seed=seed, threads=1) for seed in range(200)]
    ratio = np.std([one.value for one in results]) / np.mean([error_of(one) for one in results])
    assert abs(ratio - 1) < Z / 400**0.5


def test_the_risk_of_ruin_against_gamblers_who_are_dealt_out():
    options, bankroll, gamblers = {"natural_pays": 3, "decks": 2, "bets": (1,)}, 15, 3000
    risk = twentyone.evaluate("optimal", SHOE, simulate=2_000_000, **options).shoe.risk_of_ruin(bankroll)
    envs = gym.make_vec(SHOE, gamblers, autoreset_mode="SameStep", play="optimal", **options)
    envs.reset(seed=0)
    winnings = np.cumsum([envs.step(np.zeros(gamblers, int))[1] for _ in range(2000)], axis=0)
    # The approximation leaves out the last loss's overshoot, which is worth about a unit of bankroll.
    assert (
        abs((winnings.min(axis=0) <= -bankroll).mean() - risk) < 0.07 * risk + Z * (risk * (1 - risk) / gamblers) ** 0.5
    )


def test_the_perfect_player_reads_the_cards_that_are_left():
    game = BlackjackShoe.from_options(observe="composition", decks=2)
    policy = twentyone.as_policy("perfect", game)

    def move(unseen, **fields):
        return policy.act(game.rows(**fields, **dict(zip(game.card_fields, unseen, strict=True))))

    rich, poor = [6, 2, 2, 2, 2, 2, 4, 4, 4, 24], [2, 6, 6, 6, 6, 6, 4, 4, 4, 10]
    assert [move(cards, betting=1) for cards in (rich, poor)] == [BET_8, BET_1]
    assert [move(cards, total=16, dealer_upcard=10) for cards in (rich, poor)] == [STAND, HIT]
    assert [move(cards, total=9, dealer_upcard=7, two_cards=1, insurance_offered=1) for cards in (rich, poor)] == [
        INSURE,
        STAND,
    ]


@pytest.mark.slow
def test_the_perfect_player_can_be_simulated():
    assert twentyone.evaluate("perfect", SHOE, observe="composition", decks=2, simulate=30).rounds >= 30


def test_a_bet_of_0_sits_out_while_the_cards_run_on():
    sitting, playing = (gym.make(SHOE, bets=(0, 1), play=play) for play in (None, "optimal"))
    sitting.reset(seed=3), playing.reset(seed=3)
    done, rounds = False, 0
    while not done:
        seen, reward, done, _, info = sitting.step(0)
        theirs, *_, their_info = playing.step(6)
        assert (reward, info["outcome"], info["hands"]) == (0, "sat out", [])
        assert (seen.tolist(), info["seats"]) == (theirs.tolist(), their_info["seats"])
        rounds += 1
    assert rounds > 35


def test_sitting_out_the_bad_counts_pays():
    always, choosing = (twentyone.evaluate("hi-lo", SHOE, bets=bets, simulate=2e6) for bets in ((1,), (0, 1)))
    assert choosing.interval[0] > always.interval[1]
    never = twentyone.evaluate("dealer", SHOE, bets=(0, 1), simulate=1000)
    assert (never.value, never.shoe.risk_of_ruin(), "sits out every round" in never.notes[0]) == (0, 0, True)


@pytest.mark.slow
def test_a_learner_finds_the_best_known_indices(cli):
    assert cli("train shoe --rule surrender=none --rule max_hands=1 --steps 2e7 --out run").status == 0
    found = cli("evaluate shoe run --indices --simulate 1000 --json").json["indices"]
    by_hand = {(one["hand"], one["upcard"]): one for one in found}
    for play in (("any", "10"), ("hard 16", "10")):
        assert abs(by_hand[play]["own"] - by_hand[play]["true_count"]) < 3
    assert cli("evaluate blackjack dealer --indices").is_error("for the shoe")
