"""One policy against another, in every game, and under other rules than its own."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import (
    BLACKJACK,
    CLASSIC,
    DATA,
    MATCH,
    SHOE,
    TWENTY_ONE,
    Z,
    agrees,
    arbitrary_policy,
    returns_through,
    slow,
)
from sb3_contrib import MaskablePPO

import twentyone
from twentyone import InputError
from twentyone.evaluations.policy_diff.rollouts import simulated_differences
from twentyone.evaluations.simulation.sampling import SimulationBudget
from twentyone.solvers.objective import PLAIN

EXACT = [
    slow(BLACKJACK, {}),
    (BLACKJACK, {"peek": True, "wager_steps": 2, "max_hands": 1}),
    (BLACKJACK, {"decks": 1, "max_hands": 1}),
    slow(BLACKJACK, {"decks": 1, "wager_steps": 2}),
    slow(BLACKJACK, {"preset": "vegas", "resplit_aces": True}),
    slow(BLACKJACK, {"max_hands": 3, "hit_split_aces": True, "double_on": "9-11"}),
    (CLASSIC, {}),
    (TWENTY_ONE, {"reward": "signed"}),
    slow(TWENTY_ONE, {"reward": "signed", "dealer_upcard": True}),
    (TWENTY_ONE, {"decks": None, "players": 4}),
    slow(TWENTY_ONE, {"players": 3, "seat": 1}),
]


def total_gain(result):
    return sum(one.gain for one in result.differences)


@pytest.mark.parametrize(("env_id", "options"), EXACT, ids=str)
def test_the_gains_sum_to_the_gap_for_random_pairs(env_id, options):
    env = gym.make(env_id, **options)
    ignores = frozenset() if hasattr(env.unwrapped, "states") else env.unwrapped.game.ledger_fields
    mixed, other = (arbitrary_policy(env, seed, ignores).snapshot() for seed in (1, 2))
    greedy = twentyone.Policy(mixed.game, lambda seen: other.played(seen).argmax(axis=1), ignores=other.ignores)
    values = {policy: twentyone.compare([policy], env).evaluations[0].value for policy in (mixed, other, greedy)}
    for one, against in ((mixed, other), (greedy, mixed), (mixed, greedy)):
        result = twentyone.evaluate(one, env, against=against)
        assert (result.method, result.against.gap_interval) == ("exact", None)
        assert total_gain(result) == pytest.approx(values[one] - values[against], abs=1e-10)


@pytest.mark.parametrize(("env_id", "options"), [EXACT[0], EXACT[3], EXACT[6]], ids=str)
def test_mistakes_are_the_differences_from_optimal(env_id, options):
    result = twentyone.evaluate("never-bust", env_id, against="optimal", **options)
    gains = {(one.hand, one.move, one.other): one.gain for one in result.differences}
    assert gains == pytest.approx({(one.hand, one.move, one.best): -one.cost for one in result.mistakes}, abs=1e-13)


def test_one_change_worked_by_hand():
    def doubles_11_against_6(seen):
        return 2 if tuple(seen[:6]) == (11, 6, 0, 1, 0, 0) else int(seen[0] < 17)

    result = twentyone.evaluate(doubles_11_against_6, against="dealer")
    (change,) = result.differences
    mdp = twentyone.mdp()
    _, hitting, doubling, *_ = mdp.q_values("dealer")[mdp.state_of(change.observation)]
    assert (change.hand, change.move, change.other) == ("hard 11 v 6", "double", "hit")
    assert (change.frequency, change.gain) == pytest.approx((8 / 13**3, 8 / 13**3 * (doubling - hitting)))
    (sentence,) = result.against.sentences
    assert sentence == "Doubling on hard 11 against 6 when allowed, where the rule hits, gains 0.0015 a round."
    assert twentyone.evaluate("dealer", against="stick-17").differences == []


def test_ten_sentences_add_up_to_the_gap():
    against = twentyone.evaluate("random", against="dealer").against
    amounts = [float(one.split()[-3]) * (1 if "gain" in one.split()[-4] else -1) for one in against.sentences]
    assert len(amounts) == 10
    assert sum(amounts) == pytest.approx(against.gap, rel=0.03)
    assert against.sentences[0].startswith("Hitting on some hands of hard 17 to 21 (35% of them), where the rule")


def test_rollouts_agree_with_the_solver():
    env = gym.make(CLASSIC).unwrapped
    one, other = (arbitrary_policy(env, seed).snapshot() for seed in (1, 2))
    exact = {}
    for found in twentyone.evaluate(one, env, against=other).differences:
        exact[found.hand, found.move] = exact.get((found.hand, found.move), 0) + found.gain
    rolled, _ = simulated_differences(env, one, other, PLAIN, SimulationBudget(rounds=400_000))
    covered = [one.interval[0] <= exact.get((one.hand, one.move), 0) <= one.interval[1] for one in rolled]
    assert len(covered) > 250
    assert 0.95 - Z * (0.05 * 0.95 / len(covered)) ** 0.5 < np.mean(covered) < 1


@pytest.mark.parametrize(
    ("env_id", "policy", "options"), [slow(SHOE, "hi-lo", {}), (MATCH, "stick-12", {"pay": "match"})]
)
def test_simulated_gains_have_intervals_and_leave_little_over(env_id, policy, options):
    result = twentyone.evaluate(policy, env_id, against="dealer", simulate=200_000, **options)
    *found, rest = result.differences
    assert all(one.interval[0] < one.gain < one.interval[1] for one in found)
    assert total_gain(result) == pytest.approx(result.against.gap)
    assert abs(rest.gain) < Z * (result.against.gap_interval[1] - result.against.gap) < abs(result.against.gap)


def test_an_agent_that_is_played_for_real():
    rng = np.random.default_rng(0)
    result = twentyone.evaluate(lambda seen: int(rng.integers(2)), CLASSIC, against="dealer", simulate=5000)
    exact = twentyone.evaluate("random", CLASSIC, against="dealer")
    assert sum(one.gain for one in result.differences[:-1]) == pytest.approx(exact.against.gap, abs=0.03)
    with pytest.raises(InputError, match="against must be a table"):
        twentyone.evaluate("dealer", CLASSIC, against=lambda seen: int(rng.integers(2)), simulate=100)


def test_against_on_the_command_line(cli):
    found = cli("evaluate blackjack optimal --against dealer --json --simulate 1e4 --plot chart.svg").json
    assert sum(one["gain"] for one in found["differences"]) == pytest.approx(found["gap"])
    assert (found["rounds"], found["against"]) == (10_000, "dealer")
    assert "dealer (the documented rule)" in cli("compare classic dealer random").out


OTHER_RULES = [
    {"surrender": "none"},
    {"surrender": "any", "double_after_split": False, "insurance": "none"},
    {"preset": "vegas"},
    {"max_hands": 1, "wager_steps": 2, "double_on": "10-11"},
    {"max_hands": 3, "resplit_aces": True, "hit_split_aces": True},
]


@pytest.mark.parametrize("rules", OTHER_RULES, ids=str)
def test_a_policy_file_plays_as_the_same_chart_does(rules, cli):
    assert cli("solve blackjack --out best.npz --out best.csv").status == 0
    saved, chart = twentyone.compare(["best.npz", "best.csv"], **rules)
    assert (saved.value, saved.method, saved.illegal_moves) == (pytest.approx(chart.value, abs=1e-12), "exact", 0)


def test_a_file_of_format_1_scores_as_it_did():
    """The values are release 1.0.0's."""
    old = DATA / "formats" / "optimal-1.npz"
    values = [
        twentyone.compare([old], **rules).evaluations[0].value for rules in ({"surrender": "none"}, {"preset": "vegas"})
    ]
    assert values == pytest.approx([-0.009328245444604762, -0.005733134167769771], abs=1e-12)
    assert twentyone.evaluate(DATA / "formats" / "optimal-2.npz", surrender="none").regret == 0


def test_a_learner_takes_its_next_best_and_is_shown_what_it_knows(tmp_path):
    q = twentyone.mdp().q_values()
    path = twentyone.save_policy(q, tmp_path / "q.npz", BLACKJACK)
    for policy in (path, twentyone.as_policy(q)):
        result = twentyone.evaluate(policy, surrender="none")
        assert (result.regret, "next best" in result.read_as) == (0, True)
    under_vegas = twentyone.compare([path], max_hands=3, decks=6, peek=True).evaluations[0]
    assert (under_vegas.missing_states, under_vegas.illegal_moves) == (0, 0)
    assert abs(under_vegas.regret) < 0.002
    assert all(
        words in under_vegas.read_as for words in ("never saw doubled_2, finished_2", "first of two", "fresh hand")
    )


@pytest.mark.parametrize(("made_for", "played_by"), [(2, 4), (4, 2), (3, 5)])
def test_twenty_one_with_other_numbers_of_players(made_for, played_by):
    policy = twentyone.solve(TWENTY_ONE, decks=None, players=made_for).policy
    rules = {"decks": None, "players": played_by}
    result = twentyone.evaluate(policy, TWENTY_ONE, **rules)
    assert (result.missing_states, f"made for {made_for} players" in result.read_as) == (0, True)
    assert result.value > twentyone.evaluate("stick-14", TWENTY_ONE, **rules).value
    assert agrees(returns_through(TWENTY_ONE, policy, 4, **rules), result.value)


def test_a_model_is_scored_under_rules_that_its_spaces_do_not_fit(tmp_path):
    model = MaskablePPO("MlpPolicy", twentyone.CardVecEnv(TWENTY_ONE, 2), seed=0)
    model.save(tmp_path / "model.zip")
    live, saved = (
        twentyone.evaluate(one, TWENTY_ONE, players=4, decks=None) for one in (model, tmp_path / "model.zip")
    )
    assert (live.method, live.value) == ("exact", saved.value)


def test_a_table_of_policies_by_rules(cli):
    table = twentyone.compare_under(["dealer", "optimal"], [{}, {"hit_soft_17": True}])
    assert table["hit_soft_17=True"]["dealer"].value == twentyone.evaluate("dealer", hit_soft_17=True).value
    found = cli("compare blackjack dealer optimal --under documented --under european,max_hands=1 --json").json
    assert [one["rules"]["surrender"] for one in found["rule_sets"]] == ["not_vs_ace", "none"]
    assert cli("compare blackjack dealer --under decks=9").is_error("1 to 8")


def test_a_printed_table_calls_declining_insurance_by_its_name():
    def always_insures(observation):
        return 5 if game.decode(observation)["insurance_offered"] else int(observation[0] < 17)

    game = gym.make(BLACKJACK).unwrapped.game
    result = twentyone.evaluate(always_insures, BLACKJACK, against="dealer")
    assert {tuple(row[1:3]) for row in result.against.tables(5)[-1].rows} == {("insure", "decline")}
    mistakes = [row for row in result.tables(500)[-1].rows if "insurance offered" in row[0]]
    assert {tuple(row[1:3]) for row in mistakes} == {("insure", "decline")}
    assert result.against.changes[0].other == "stand"
