"""Twenty-One for three to five from one pack, the advice on a hand, and play to the tally."""

import itertools
import re
from collections import Counter
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from helpers import MATCH, TWENTY_ONE, Z, agrees, arbitrary_policy, error_of, slow

import twentyone
from twentyone.evaluations.solving.advice import advise
from twentyone.evaluations.solving.match_play import match_guide
from twentyone.games.twenty_one.game import TwentyOne
from twentyone.solvers.twenty_one.best_response import seat_against
from twentyone.solvers.twenty_one.equilibrium import find_equilibrium
from twentyone.solvers.twenty_one.sampled_seat import Sampling
from twentyone.solvers.twenty_one.solver import RoundSolver

THREE = TwentyOne(players=3)


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({"players": 3, "reward": "share", "seat": 1}, "exact"),
        ({"players": 4, "reward": "signed", "dealer_upcard": True, "seat": 0}, "simulated"),
        slow({"players": 4, "dealer_upcard": True, "seat": 3}, "simulated"),
        slow({"players": 3, "dealer_upcard": True}, "exact"),
        slow({"players": 5}, "simulated"),
    ],
    ids=str,
)
def test_any_policies_agree_with_the_dealt_game(options, method, budget):
    plain = gym.make(TWENTY_ONE, **options)
    opponents = [arbitrary_policy(plain, seed) for seed in range(1, options["players"])]
    env, policy = gym.make(TWENTY_ONE, opponents=opponents, **options), arbitrary_policy(plain)
    solved, dealt = (twentyone.compare([policy], env, simulate=rounds).evaluations[0] for rounds in (None, budget(3e6)))
    assert solved.method == method
    assert abs(solved.value - dealt.value) < Z * np.hypot(error_of(dealt), (solved.margin or 0) / 2)
    assert sum(one.cost for one in solved.mistakes) == pytest.approx(
        solved.regret, abs=2e-5 if solved.sample else 1e-10
    )


def test_one_showdown_against_every_way_to_deal_it():
    """The dealer sticks on 10,9 after two opponents have stuck on two cards, so it wins unless either has 20."""
    pack = Counter({value: 16 if value == 10 else 4 for value in range(1, 11)}) - Counter([10, 9])

    def stuck_hands(left):
        for a, b in itertools.product(left, repeat=2):
            total = a + b + 10 * (1 in (a, b))
            if 17 <= total <= 20:
                yield total, left[a] * (left[b] - (a == b)), left - Counter([a, b])

    deals = [
        (max(one, other), ways * more) for one, ways, left in stuck_hands(pack) for other, more, _ in stuck_hands(left)
    ]
    wins = sum(ways for best, ways in deals if best <= 19) / sum(ways for _, ways in deals)
    advice = advise(gym.make(TWENTY_ONE, players=3).unwrapped, "10,9", shows="2,2")
    assert (advice.method, advice.found.chances["stick"]) == ("exact", pytest.approx(wins, abs=1e-12))


@pytest.mark.slow
def test_the_intervals_cover_the_exact_answer():
    game, trials = TwentyOne(players=3, seat=2), 60
    policy = twentyone.as_policy("stick-17", game).snapshot()
    exact, covers = RoundSolver(game).analyse(policy), []
    for seed in range(trials):
        found = RoundSolver(game, None, Sampling(seed, 8000, 2000, seed)).analyse(policy)
        low, high = found.sample.regret_interval()
        error = found.sample.values.std(ddof=1) / len(found.sample.values) ** 0.5
        covers.append((low <= exact.optimum - exact.value <= high, (found.value - exact.value) / error))
    regrets, errors = np.array(covers).T
    assert regrets.mean() > 0.95 - 2.5 * (0.95 * 0.05 / trials) ** 0.5
    assert agrees(errors, 0)
    assert errors.std() == pytest.approx(1, abs=Z / (2 * trials) ** 0.5)


def test_noise_does_not_pass_as_regret():
    """However small the sample on which a response is chosen, the true best response is never found to lag it."""
    game = TwentyOne(players=3, seat=2)
    best = RoundSolver(game).best_play().snapshot()
    found = [RoundSolver(game, None, Sampling(seed, 4000, 300, seed)).analyse(best) for seed in range(12)]
    assert np.mean([one.optimum - one.value for one in found]) < 0


def test_four_players_have_a_regret_with_a_narrow_interval(cli):
    found = cli("evaluate twenty-one stick-17 --rule players=4 --against four-lines --json").json
    low, high = found["regret_interval"]
    assert (found["method"], found["exploitability"]["method"]) == ("simulated", "simulated")
    assert 0.024 < low < found["regret"] < high < low + 0.0004
    assert sum(one["gain"] for one in found["differences"]) == pytest.approx(found["gap"], abs=1e-6)
    assert all(one["interval"] for one in found["differences"])
    assert twentyone.evaluate("optimal", TWENTY_ONE, players=4).regret == 0


@pytest.mark.parametrize("players", [3, slow(4), slow(5)])
def test_the_equilibrium_from_a_pack(players):
    found = find_equilibrium(TwentyOne(players=players), tolerance=1e-4).exploitability
    assert (found.interval[1] if players > 3 else found.nash_conv) < (1e-4 if players == 3 else 1e-3)


def test_advice_in_words(cli):
    found = cli("solve twenty-one --rule players=4 --hand 10,7 --seat 2 --shows bust,3 --json").json
    assert (found["best"], found["method"]) == ("twist", "simulated")
    assert found["interval"][0] < found["chances"]["twist"] < found["interval"][1]
    assert re.search(r"Stick\. You win \d+\.\d% of the time if you stick", cli("solve twenty-one --hand K,Q").out)
    assert "no other move" in cli("solve twenty-one --hand 5,6 --shows bust").out
    assert "cannot win" in cli("solve twenty-one --hand K,Q --shows 5").out
    rare = cli("solve twenty-one --rule players=4 --hand 2,3 --shows 5,5,5 --json")
    assert (rare.json["method"], "too rare" in rare.err) == ("solved on the infinite deck", True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--hand 10,7 --seat 1", "shows has 0"),
        ("--hand 10,7 --shows 2,2", "no seat 2"),
        ("--hand 10,7 --shows 7", "from 2 to 5"),
        ("--hand A,K", "nothing to decide"),
        ("--hand 10,7 --upcard 5", "dealer_upcard=True"),
        ("--hand 10,7 --shows 3 --rule opponents=stick-2", "never show that"),
        ("--hand 10,7 --seat 0 --rule seat=1", "given twice"),
        ("--hand 5,6 --upcard 4 --shows 2 --rule dealer_upcard=true", "first card of the dealer's own hand"),
        ("--hand A,A,A,A --upcard A --rule dealer_upcard=true", "only four As"),
        ("--seat 1", "go with --hand"),
    ],
)
def test_advice_that_cannot_be_given(cli, flags, cause):
    assert cli(f"solve twenty-one {flags}").is_error(cause)


def test_the_card_has_each_seat_and_comes_near_the_best():
    card = RoundSolver(THREE).seat_card()
    assert list(card.sticks_from) == [0, 1, 2]
    assert twentyone.compare([card.policy], TWENTY_ONE, players=3).evaluations[0].regret < 0.002
    hard, _ = card.sticks_from[1]["1 has stuck"][3]
    seen = THREE.rows(total=[hard - 1, hard], cards=3, seat=1, seat_0_shows=4)
    assert card.policy(seen).argmax(axis=1).tolist() == [1, 0]


def test_the_four_lines_suit_some_opponents():
    def gain(opponents):
        ranking = twentyone.compare(["four-lines", "stick-17"], TWENTY_ONE, decks=None, players=4, opponents=opponents)
        return ranking["four-lines"].value - ranking["stick-17"].value

    assert gain("stick-17") > 0 > gain("stick-15")


@pytest.mark.parametrize(
    "options",
    [
        {"rounds": 4},
        {
            "decks": None,
            "players": 3,
            "rounds": 3,
            "reward": "signed",
            "dealer_upcard": True,
            "seat": 1,
            "opponents": ["stick-15", "random"],
        },
    ],
    ids=str,
)
def test_play_to_the_tally_against_dealt_matches(options, budget):
    env = gym.make(MATCH, pay="match", **options)
    values = match_guide(env.unwrapped).play.values
    dealt = twentyone.compare(list(values), env, simulate=budget(600_000))
    assert values["to-the-tally"] > values["optimal"] > values["dealer"]
    for name, value in values.items():
        assert abs(dealt[name].value - value) < Z * error_of(dealt[name])


def test_the_last_round_against_a_recursion_by_hand():
    """Two rounds for two players. One behind with a round to go, only a win alone shares the match."""
    game = TwentyOne(decks=None)
    opponents = twentyone.as_policy("stick-17", game).as_opponent()[None]

    @cache
    def value(played, lead):
        if played == 2:
            return float(lead >= 0)
        seat = seat_against(game, played, opponents)
        alone, shared, lost = (value(played + 1, lead + change) for change in (1, 0, -1))
        if alone == lost:
            return lost
        prizes = np.array([alone - lost, shared - lost])
        free = seat.showdown.allowed(played, np.full(seat.best.shape, np.nan))
        best = seat.turn.back_up(seat.sticking_for(prizes), free)[0]
        return lost + (seat.showdown.naturals(played) @ prizes).sum() + (seat.showdown.dealt(played) * best).sum()

    guide = match_guide(gym.make(MATCH, decks=None, rounds=2, seat=0).unwrapped)
    assert guide.play.values["to-the-tally"] == pytest.approx(value(0, 0), abs=1e-12)


def test_solve_match(cli):
    found = cli("solve match --rule decks=none --json").json
    assert (found["match"]["method"], found["match"]["gain"] > 0) == ("exact", True)
    assert "more matches in 1,000" in cli("solve match").out
    assert "too many scores" in cli("solve match --rule players=4 --rule decks=none --rule rounds=99").err
