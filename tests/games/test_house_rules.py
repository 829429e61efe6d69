"""The house rules: against outside analysers, hands worked by hand, and the dealt game."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import (
    BLACKJACK,
    DOUBLE,
    HIT,
    MATCH,
    SHOE,
    SPLIT,
    STAND,
    TWENTY_ONE,
    Dealt,
    Z,
    agrees,
    arbitrary_policy,
    error_of,
    reference,
    returns_through,
    slow,
)

import twentyone
from twentyone import InputError
from twentyone.games.blackjack.game import Blackjack
from twentyone.solvers.blackjack.composition import composition_value

FEW_TENS, NO_FIVES = [1] * 9 + [2], [2, 1, 1, 1, 0, 1, 1, 1, 1, 6.5]
MANY_ACES = [9, 1, 1, 1, 1, 1, 1, 1, 1, 3]


@pytest.mark.parametrize(
    "row",
    [slow(row) if i % 3 else row for i, row in enumerate(reference("house-rules"))],
    ids=lambda row: f"{row['source']} {row['value']:.6f}",
)
def test_reference_values(row):
    if row["source"] == "farmer":
        assert composition_value(Blackjack(**row["rules"])) == pytest.approx(row["value"], abs=1e-9)
        return
    result = twentyone.evaluate("dealer", **row["rules"])
    assert (result.value, result.optimum) == pytest.approx((row["dealer_rule"], row["value"]), abs=1e-9)
    assert twentyone.solve(**row["rules"]).value == pytest.approx(row["value"], abs=1e-9)


@pytest.mark.parametrize(
    ("double_on", "allowed"), [("any", "8 9 10 11 12 A8"), ("9-11", "9 10 11"), ("10-11", "10 11"), ("none", "")]
)
def test_which_hands_may_double(double_on, allowed):
    hands = {"8": "5 6 3", "9": "5 6 4", "10": "6 6 4", "11": "6 6 5", "12": "7 6 5", "A8": "A 6 8"}
    doubles = [name for name, cards in hands.items() if DOUBLE in Dealt(BLACKJACK, cards, double_on=double_on).legal]
    assert doubles == allowed.split()
    assert (DOUBLE in Dealt(BLACKJACK, "4 6 4 5", SPLIT, double_on=double_on).legal) == ("9" in allowed)


def test_a_second_split_ace_may_only_split_or_stand():
    dealt = Dealt(BLACKJACK, "A 6 A  A 9 A K  10 10", SPLIT, max_hands=3, resplit_aces=True)
    assert dealt.legal == {STAND, SPLIT}
    assert dealt.play(SPLIT).paid == 3
    assert dealt.info["hands"] == [["A", "9"], ["A", "A"], ["A", "K"]]


def test_split_aces_that_may_be_hit_do_not_split_again():
    dealt = Dealt(BLACKJACK, "A 6 A  A 7 K  10 2", SPLIT, max_hands=4, hit_split_aces=True)
    assert dealt.legal == {STAND, HIT, DOUBLE}
    assert dealt.play(DOUBLE, STAND).paid == 2 + 1  # 19 doubled, and a 21 that is no natural, against 18


@pytest.mark.parametrize(
    "rules",
    [
        {"hit_split_aces": True, "double_on": "9-11", "card_weights": MANY_ACES, "peek": True, "wager_steps": 2},
        slow({"max_hands": 4, "resplit_aces": True, "card_weights": MANY_ACES, "natural_pays": "6:5"}),
        slow(
            {
                "max_hands": 3,
                "hit_split_aces": True,
                "composition": [16, 2, 2, 2, 2, 2, 2, 2, 2, 8],
                "double_on": "none",
            }
        ),
        slow(
            {
                "max_hands": 4,
                "resplit_aces": True,
                "hit_split_aces": True,
                "composition": [20, 1, 2, 2, 2, 2, 2, 2, 2, 9],
            }
        ),
        {"max_hands": 3, "resplit_aces": True, "composition": [20, 1, 2, 2, 2, 2, 2, 2, 2, 9], "peek": True},
    ],
    ids=str,
)
def test_the_dealt_game_agrees_with_the_solver(rules, budget):
    env = gym.make(BLACKJACK, **rules)
    policies = {"best": "optimal", "any": arbitrary_policy(env, 3, env.unwrapped.game.ledger_fields)}
    exact, dealt = twentyone.compare(policies, env), twentyone.compare(policies, env, simulate=budget(1.5e6))
    for name in policies:
        assert exact[name].method == "exact"
        assert abs(dealt[name].value - exact[name].value) < Z * error_of(dealt[name])
    assert sum(one.cost for one in exact["any"].mistakes) == pytest.approx(exact["any"].regret, abs=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_the_two_solvers_agree_under_any_weights(seed):
    rng = np.random.default_rng(seed)
    rules = {name: bool(rng.integers(2)) for name in ("peek", "hit_soft_17", "hit_split_aces", "double_after_split")}
    weights = rng.integers(0, 4, 10) ** 2 + (np.arange(10) == seed % 10)
    rules |= {"double_on": str(rng.choice(["any", "9-11", "none"])), "card_weights": weights}
    solution = twentyone.solve(**rules)
    scored = twentyone.evaluate(solution.policy, **rules)
    assert (scored.value, scored.optimum) == pytest.approx((solution.value, solution.value), abs=1e-10)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("peek", [False, True])
def test_a_deck_of_tens_alone(peek):
    """Every hand is 20 against 20. Insurance always wins, and pays 2 to 1 on half the wager."""
    result = twentyone.evaluate("dealer", card_weights=[0] * 9 + [1], peek=peek)
    assert (result.value, result.optimum) == (0, 1)


@pytest.mark.parametrize(
    ("env_id", "rules"),
    [(BLACKJACK, {"hit_split_aces": True}), (TWENTY_ONE, {"decks": None, "players": 3, "dealer_upcard": True})],
)
@pytest.mark.parametrize("engine", ["cards", "model"])
def test_weights_in_both_engines(env_id, rules, engine):
    rules = rules | {"card_weights": NO_FIVES}
    exact = twentyone.evaluate("random", env_id, **rules).value
    assert agrees(returns_through(env_id, "random", engine=engine, **rules), exact)


def test_a_weighted_deck_deals_every_ten_and_no_five():
    env, seen = gym.make(MATCH, decks=None, card_weights=NO_FIVES, rounds=100), set()
    env.reset(seed=0)
    for _ in range(100):
        seen.update(*env.step(0)[-1]["hands"])
    assert seen == {"A", "2", "3", "4", "6", "7", "8", "9", "10", "J", "Q", "K"}


def test_other_ways_to_write_a_rule(cli):
    for odds, number in (("3:2", 1.5), ("6:5", 1.2), ("6/5", 1.2), ("2 to 1", 2)):
        assert Blackjack(natural_pays=odds) == Blackjack(natural_pays=number)
    assert Blackjack(surrender="late", peek=True) == Blackjack(surrender="any", peek=True)
    assert Blackjack(surrender="early") == Blackjack(surrender="any")
    rules = "--rule natural_pays=6:5 --rule double_on=none --rule card_weights=1,1,1,1,1,1,1,1,1,2"
    found = cli(f"solve blackjack {rules} --out best.npz --json").json
    assert found["value"] == twentyone.solve(natural_pays=1.2, double_on="none", card_weights=FEW_TENS).value
    assert cli("evaluate blackjack best.npz --json").json["rules"] == found["rules"]


@pytest.mark.parametrize(
    ("env_id", "rules", "cause"),
    [
        (BLACKJACK, {"surrender": "late"}, "needs peek=True"),
        (BLACKJACK, {"surrender": "early", "preset": "vegas"}, "needs peek=False"),
        (BLACKJACK, {"card_weights": FEW_TENS, "decks": 6}, "decks=None"),
        (BLACKJACK, {"card_weights": FEW_TENS, "composition": [4] * 9 + [16]}, "composition=None"),
        (BLACKJACK, {"card_weights": [1] * 13}, "ten numbers"),
        (BLACKJACK, {"card_weights": [0] * 10}, "all 0"),
        (BLACKJACK, {"card_weights": [-1] + [1] * 9}, "weight of As"),
        (BLACKJACK, {"natural_pays": "6:0"}, "odds such as"),
        (BLACKJACK, {"double_on": "8-11"}, "double_on"),
        (TWENTY_ONE, {"card_weights": FEW_TENS}, "decks=None"),
        (SHOE, {"card_weights": FEW_TENS}, "infinite deck"),
        (SHOE, {"bets": [0]}, "another beside it"),
    ],
)
def test_contradictions_are_refused(env_id, rules, cause):
    with pytest.raises(InputError, match=cause):
        gym.make(env_id, **rules)


def test_an_option_that_changes_nothing_says_so():
    with pytest.warns(UserWarning, match="changes nothing with max_hands=2"):
        gym.make(BLACKJACK, resplit_aces=True)


def test_a_policy_for_one_deck_is_scored_exactly_on_another():
    usual = twentyone.solve().policy
    shifted = twentyone.evaluate(usual, card_weights=FEW_TENS)
    assert shifted.method == "exact"
    assert shifted.regret > 0.01
    assert agrees(returns_through(BLACKJACK, usual, card_weights=FEW_TENS), shifted.value)
