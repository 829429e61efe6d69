import csv

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, OPTIMUM, STAND, TWENTY_ONE, Z, arbitrary_policy, error_of

import twentyone
from twentyone.evaluations.comparing.aggregate import bootstrap_interval, interquartile_mean
from twentyone.evaluations.scoring import diagnostics


@pytest.mark.parametrize("env_id", [BLACKJACK, CLASSIC])
def test_the_costs_of_the_mistakes_sum_to_the_regret(env_id):
    result = twentyone.evaluate(arbitrary_policy(gym.make(env_id)), env_id)
    costs = [mistake.cost for mistake in result.mistakes]
    assert sum(costs) == pytest.approx(result.regret, abs=1e-12)
    assert costs == sorted(costs, reverse=True)


def test_one_mistake_worked_by_hand():
    best = twentyone.as_policy("optimal")

    def stands_on_aces(seen):
        return np.where((seen[:, :7] == (12, 6, 1, 1, 1, 0, 0)).all(axis=1), STAND, best(seen).argmax(axis=1))

    result = twentyone.evaluate(stands_on_aces, takes="batch")
    (mistake,) = result.mistakes
    assert (mistake.hand, mistake.move, mistake.best) == ("A,A v 6", "stand", "split")
    assert mistake.frequency == pytest.approx(1 / 13**3)
    assert mistake.loss == pytest.approx(0.6673800949 + 0.1536990158)  # both values from MGP's analyser
    assert 0.999 < result.agreement["optimal"] < 1


def test_figures_that_take_work_are_found_once_when_read_for_the_policy_as_it_was(monkeypatch):
    limit, simulations, simulate = 17, [], diagnostics.run
    monkeypatch.setattr(diagnostics, "run", lambda *arguments: simulations.append(1) or simulate(*arguments))
    packs, table = (
        twentyone.evaluate(lambda seen: seen[:, 0] < limit, game, takes="batch", **rules)
        for game, rules in ((BLACKJACK, {"decks": 1, "max_hands": 1}), (TWENTY_ONE, {"decks": None}))
    )
    assert not simulations and "exploitability" not in vars(table)
    limit = 2
    assert packs.rates_method == "simulated" and packs.std > 0.9 and packs.rates["bust"] > 0.2
    assert len(simulations) == 1
    assert table.nash_conv == pytest.approx(twentyone.evaluate("stick-17", TWENTY_ONE, decks=None).nash_conv)


def test_agreement_and_rates():
    dealer, best = twentyone.evaluate("dealer"), twentyone.evaluate("optimal")
    assert (dealer.agreement["documented"], best.agreement["optimal"]) == pytest.approx((1, 1))
    assert dealer.rates["natural"] == pytest.approx(8 / 169)
    assert twentyone.evaluate("never-bust").rates["bust"] == 0


def test_95_percent_intervals_cover_the_exact_value_that_often(budget):
    policy, seeds = twentyone.as_policy("optimal"), budget(600)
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
    result = twentyone.evaluate("dealer", "shoe", max_hands=1, bets=(1,), precision=0.002)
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


def arrays_in(thing, depth=4):
    if isinstance(thing, np.ndarray):
        yield thing
    elif depth and type(thing).__module__.startswith("twentyone") and hasattr(thing, "__dict__"):
        for part in vars(thing).values():
            yield from arrays_in(part, depth - 1)


@pytest.mark.parametrize(("game", "rules"), [("blackjack", {}), ("blackjack", {"decks": 1}), ("classic", {})])
def test_no_edit_to_a_result_changes_a_later_one(game, rules):
    before = twentyone.evaluate("dealer", game, **rules).to_dict()
    edited = 0
    for result in (twentyone.solve(game, **rules), twentyone.evaluate("optimal", game, **rules)):
        for array in arrays_in(result):
            if array.flags.writeable and array.dtype.kind in "biuf":
                array[...], edited = 1, edited + 1
    assert edited and twentyone.evaluate("dealer", game, **rules).to_dict() == before
    assert twentyone.evaluate("optimal", game, **rules).regret == pytest.approx(0, abs=1e-12)


def test_rules_and_charts_under_other_rules_choose_among_the_moves_that_are_legal_there():
    chart, hi_lo = twentyone.as_policy("optimal"), twentyone.as_policy("hi-lo", "shoe")
    result = twentyone.evaluate(chart, surrender="none")
    assert (result.regret, result.illegal_moves) == (0, 0) and "made for surrender=not_vs_ace" in result.read_as
    assert (
        twentyone.as_policy(hi_lo, gym.make("twentyone/BlackjackShoe-v0", surrender="none")).table.played[:, 4].max()
        == 0
    )
    never_saw_a_pair = twentyone.evaluate("optimal", max_hands=1).policy.labelled()
    never_saw_a_pair.remake = None
    assert twentyone.evaluate(never_saw_a_pair).value == pytest.approx(twentyone.solve(max_hands=1).value)
    with pytest.raises(twentyone.InputError, match="no move for any state"):
        twentyone.evaluate(twentyone.solve(TWENTY_ONE, dealer_upcard=True).policy, TWENTY_ONE)


def test_random_play_agrees_with_any_policy_equally_often():
    shares = twentyone.compare(["random"], preset="vegas").evaluations[0].agreement
    assert shares["optimal"] == pytest.approx(shares["documented"], abs=1e-12)


def test_decisions_on_split_hands_that_are_counted_in_play_match_the_exact_ones():
    env = gym.make(BLACKJACK, decks=6)
    best = twentyone.as_policy("optimal", env)

    def stands(where):
        return twentyone.Policy(best.game, lambda batch: np.where(where(batch), STAND, best(batch).argmax(axis=1)))

    exact = twentyone.evaluate(stands(lambda batch: batch[:, 5] > 0), env)
    # This one plays on if its first hand made 21, which standing on two cards hardly ever does.
    counted = twentyone.evaluate(stands(lambda batch: (batch[:, 5] > 0) & (batch[:, 10] != 7)), env)
    assert (exact.method, counted.method) == ("exact", "simulated")
    assert counted.agreement == pytest.approx(exact.agreement, abs=0.002)
    assert sum(mistake.cost for mistake in counted.mistakes) == pytest.approx(counted.regret, abs=1e-12)
    assert abs(counted.mistakes[-1].cost) < 0.1 * counted.regret


def test_results_print_as_a_few_lines_that_name_the_rules_and_opponents():
    rules = {"players": 3, "decks": None, "opponents": ["stick-15", "never-bust"]}
    ranking = twentyone.compare(["dealer", "random"], TWENTY_ONE, **rules)
    for result in (ranking, ranking["dealer"], twentyone.solve(TWENTY_ONE, **rules), twentyone.solve("match", **rules)):
        assert repr(result) == str(result) and len(str(result).splitlines()) < 12 and "array" not in str(result)
        assert "players=3, decks=None, opponents=stick-15/never-bust" in str(result)
        assert "never-bust" in result._repr_html_() and result.to_dict()["opponents"] == rules["opponents"]


def test_an_interval_has_a_width_even_if_every_episode_came_out_alike():
    result = twentyone.evaluate("stick-22", CLASSIC, simulate=2)
    assert (result.rounds, result.interval) == (10, pytest.approx((-1.3, -0.7)))
