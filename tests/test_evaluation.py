import csv

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, OPTIMUM, STAND, TWENTY_ONE, Z, arbitrary_policy, error_of

import twentyone
from twentyone.evaluations.across_runs import bootstrap_interval, interquartile_mean


@pytest.mark.parametrize("env_id", [BLACKJACK, CLASSIC])
def test_the_costs_of_the_mistakes_sum_to_the_regret(env_id):
    result = twentyone.evaluate(arbitrary_policy(gym.make(env_id)), env_id)
    costs = [mistake.cost for mistake in result.mistakes]
    assert sum(costs) == pytest.approx(result.regret, abs=1e-12)
    assert costs == sorted(costs, reverse=True)


def test_one_mistake_worked_by_hand():
    best = twentyone.as_policy("optimal")
    result = twentyone.evaluate(lambda seen: STAND if tuple(seen[:7]) == (12, 6, 1, 1, 1, 0, 0) else best.act(seen))
    (mistake,) = result.mistakes
    assert (mistake.hand, mistake.move, mistake.best) == ("A,A v 6", "stand", "split")
    assert mistake.frequency == pytest.approx(1 / 13**3)
    assert mistake.loss == pytest.approx(0.6673800949 + 0.1536990158)  # both values from MGP's analyser
    assert 0.999 < result.agreement["optimal"] < 1


def test_agreement_and_rates():
    dealer, best = twentyone.evaluate("dealer"), twentyone.evaluate("optimal")
    assert (dealer.agreement["documented"], best.agreement["optimal"]) == pytest.approx((1, 1))
    assert dealer.rates["natural"] == pytest.approx(8 / 169)
    assert twentyone.evaluate("never-bust").rates["bust"] == 0


def test_95_percent_intervals_cover_the_exact_value_that_often():
    policy, seeds = twentyone.as_policy("optimal"), 600
    intervals = [twentyone.compare([policy], simulate=3000, seed=seed).evaluations[0].interval for seed in range(seeds)]
    covered = np.mean([low < OPTIMUM < high for low, high in intervals])
    assert abs(covered - 0.95) < Z * (0.95 * 0.05 / seeds) ** 0.5


@pytest.mark.parametrize("env_id", [BLACKJACK, "shoe"])
def test_the_result_is_the_same_on_any_number_of_threads(env_id):
    results = [twentyone.evaluate("random", env_id, simulate=300_000, threads=threads) for threads in (1, 2, 5)]
    assert len({(result.value, result.interval) for result in results}) == 1


def test_a_policy_asked_as_play_goes_gets_the_cards_of_one_in_a_table():
    table, asked = twentyone.as_policy("random", "match"), twentyone.as_policy("random", "match")
    asked.ignores = frozenset()
    assert not asked.fits_a_table
    assert twentyone.compare({"a": table, "b": asked}, "match", simulate=20_000).gaps == [0, 0]


def test_precision():
    result = twentyone.evaluate("dealer", TWENTY_ONE, players=3, precision=0.002)
    assert 0.0018 < result.interval[1] - result.interval[0] <= 0.002


def test_paired_intervals_are_narrow_and_hold_the_true_gap():
    exact, dealt = (twentyone.compare(["stick-16", "stick-17"], simulate=rounds) for rounds in (None, 1_000_000))
    low, high = dealt.gap_intervals[1]
    assert exact.gap_intervals == [None, None]
    assert abs(dealt.gaps[1] - exact.gaps[1]) < Z * (high - low) / 3.92
    assert (high - low) / 3.92 < error_of(dealt["stick-17"]) / 2


def test_names_stay_text_in_csv_and_notebooks():
    ranking = twentyone.compare({"=1+1": "dealer", "<b>": "random"})
    rows = list(csv.DictReader(ranking.csv().splitlines()))
    assert (rows[0]["policy"], float(rows[0]["value"])) == ("'=1+1", ranking["=1+1"].value)
    assert "&lt;b&gt;" in ranking._repr_html_() and "&lt;b&gt;" in ranking["<b>"]._repr_html_()


def test_weight_on_an_illegal_move_is_played_as_standing_and_reported():
    splits, stands = (
        twentyone.evaluate(lambda seen: 3, max_hands=1),
        twentyone.evaluate(lambda seen: 0, max_hands=1),
    )
    assert splits.value == stands.value
    assert splits.illegal_moves == pytest.approx(1 + 8 / 13 * (1 - 8 / 169))
    assert "illegal" in splits.all_notes()[0]


def test_the_interquartile_mean_and_its_interval():
    scores = [100, 1, 2, 3, 4, 5, 6, -50]
    assert interquartile_mean(np.array(scores)) == 3.5
    low, high = bootstrap_interval(scores, np.random.default_rng(0))
    assert -50 < low < 3.5 < high < 100
    assert bootstrap_interval([1.0], np.random.default_rng(0)) is None
