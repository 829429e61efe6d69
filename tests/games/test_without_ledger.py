"""Blackjack with `ledger=False`: hands worked by hand, and its model against the dealt cards and the usual game."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import (
    BLACKJACK,
    DOUBLE,
    HIT,
    INSURE,
    SHOE,
    SPLIT,
    STAND,
    Dealt,
    Z,
    agrees,
    arbitrary_policy,
    returns_through,
    slow,
)

import twentyone
from twentyone import InputError
from twentyone.envs import multiagent
from twentyone.evaluations.simulation.episodes import Episodes

VEGAS = {"preset": "vegas", "decks": None}
MANY_PAIRS = [6, 0, 0, 0, 1, 0, 0, 6, 0, 6]
"""Weights that make splits, resplits, insurance and the dealer's naturals common."""
HOUSE_RULES = [
    {},
    VEGAS | {"resplit_aces": True, "insurance": "seven_up", "card_weights": MANY_PAIRS},
    slow(VEGAS),
    slow({"max_hands": 1, "peek": True, "natural_pays": 1.2}),
    slow({"hit_soft_17": True, "hit_split_aces": True, "double_on": "10-11", "wager_steps": 3}),
    slow({"max_hands": 3, "resplit_aces": True, "hit_split_aces": True, "wager_steps": 3, "card_weights": MANY_PAIRS}),
    slow({"max_hands": 4, "double_after_split": False, "surrender": "any", "insurance": "none"}),
]


def compact(**options):
    return gym.make(BLACKJACK, ledger=False, **options)


def rewards_of(dealt, *actions):
    return [dealt.play(action).reward for action in actions]


def eager(env, ignores=frozenset()):
    """An arbitrary policy that mostly splits and insures when it can."""
    game, base = env.unwrapped.game, arbitrary_policy(env, ignores=ignores)

    def function(seen):
        weights = base(seen) * game.masks(seen)
        weights[:, [SPLIT, INSURE]] *= 8
        return weights / weights.sum(axis=1, keepdims=True)

    return twentyone.Policy(game, function, "eager", ignores).snapshot()


def test_the_observation_drops_what_is_past():
    assert compact().unwrapped.game.fields[8:] == ("waiting_card",)
    assert compact(**VEGAS).unwrapped.game.fields[8:] == ("waiting_card", "hands_waiting", "splits_left")
    assert len(compact().unwrapped.P) == 3626


def test_each_split_hand_is_paid_against_a_dealers_hand_of_its_own():
    # 8,8 v 6. The first hand doubles to 21, and its dealer makes 20. The second stands on 18, and its dealer makes 19.
    dealt = Dealt(BLACKJACK, "8 6 8  3 10  10  10 4  9 4", ledger=False)
    assert rewards_of(dealt, SPLIT, DOUBLE) == [0, 2]
    assert (dealt.seen["total"], dealt.seen["waiting_card"], dealt.done) == (18, 0, False)
    assert not dealt.info["dealer"]
    assert dealt.play(STAND).paid == -1
    assert (dealt.info["dealer"], dealt.info["outcome"]) == (["6", "9", "4"], "win")


def test_a_bust_hand_is_paid_with_no_card_to_the_dealer():
    dealt = Dealt(BLACKJACK, "8 6 8  10 10  9  10 10", ledger=False)
    assert rewards_of(dealt, SPLIT, HIT, STAND) == [0, -1, 1]
    assert (dealt.info["dealer"], dealt.info["outcome"]) == (["6", "10", "10"], "push")


def test_split_aces_are_both_paid_in_the_step_that_splits_them():
    dealt = Dealt(BLACKJACK, "A 6 A  9 8  10 3  10 2", SPLIT, ledger=False)
    assert dealt.paid == 2  # 20 beats 19, and 19 beats 18


@pytest.mark.parametrize(("second_card", "won"), [("K", 1), ("9", -0.5)])
def test_insurance_is_paid_at_once_and_leaves_the_hole_card_alone(second_card, won):
    dealt = Dealt(BLACKJACK, f"10 A 9 7  {second_card}", ledger=False, peek=True)
    assert rewards_of(dealt, INSURE, STAND) == [won, 1]
    assert dealt.info["dealer"] == ["A", "7"]


def test_a_dealer_who_has_peeked_has_no_natural_for_a_split_hand_either():
    dealt = Dealt(BLACKJACK, "10 A 10 7  10 10  K 8", STAND, ledger=False, peek=True)
    assert rewards_of(dealt, SPLIT, STAND, STAND) == [0, 1, 1]  # the King is dealt again, and 20 beats 19


def test_a_stacked_deal_that_a_deck_of_tens_cannot_repeat_still_ends():
    dealt = Dealt(BLACKJACK, "10 A 10 7", STAND, ledger=False, peek=True, card_weights=[0] * 9 + [1])
    assert rewards_of(dealt, SPLIT, STAND, STAND) == [0, -1, 1]


def test_resplits_show_the_hands_to_come():
    dealt = Dealt(BLACKJACK, "8 6 8 10  8  10  8", SPLIT, ledger=False, **VEGAS)
    describe = dealt.env.unwrapped.game.describe
    assert describe(dealt.observation) == "8,8 v 6, after a split, 8 waiting, 2 splits left"
    assert describe(dealt.play(SPLIT).observation) == "hard 18 v 6, after a split, 8 waiting in 2 hands, 1 split left"


def test_a_paid_hand_is_shown_as_paid():
    dealt = Dealt(BLACKJACK, "8 6 8  10 10", SPLIT, ledger=False, render_mode="ansi")
    assert "paid" not in dealt.env.render()
    assert "paid" in dealt.play(STAND).env.render()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: compact(preset="vegas"), "goes with decks=None, not with decks=6"),
        (lambda: compact(composition=[16] * 10), "not with composition"),
        (lambda: gym.make(SHOE, ledger=False), "unknown shoe option 'ledger'"),
        (lambda: multiagent.blackjack(decks=None, ledger=False), "leave out ledger=False"),
        (lambda: twentyone.mdp(BLACKJACK, **VEGAS), "use ledger=False"),
        (lambda: twentyone.solve(ledger=False, utility=abs), "depends on what the round has paid"),
    ],
)
def test_what_cannot_go_without_a_ledger_says_so(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("options", HOUSE_RULES)
def test_a_policy_that_ignores_the_ledger_has_its_documented_value(options):
    """With resplits the usual game is solved by another method, the recursion over hands."""
    usual = gym.make(BLACKJACK, **options)
    for policy in (eager(usual, usual.unwrapped.game.ledger_fields), "optimal", "dealer"):
        documented, found = twentyone.evaluate(policy, usual), twentyone.evaluate(policy, compact(**options))
        assert (found.method, documented.method) == ("exact", "exact")
        assert found.value == pytest.approx(documented.value, abs=1e-12)
        assert found.regret == pytest.approx(documented.regret, abs=1e-12)
        assert found.all_notes() == documented.all_notes()


@pytest.mark.parametrize("options", HOUSE_RULES)
def test_the_dealt_cards_agree_with_the_model_in_every_figure(options):
    env = compact(**options)
    policy, rounds = eager(env), 400_000
    exact, (returns, *flags) = twentyone.evaluate(policy, env), Episodes(env.unwrapped, policy).sample(0, 0, rounds)
    assert agrees(returns, exact.value)
    assert agrees((returns - exact.value) ** 2, exact.std**2)
    assert exact.rates_method == "exact"
    for (name, rate), happened in zip(exact.rates.items(), flags, strict=True):
        assert agrees(happened, rate), name
    for amount, chance in exact.returns:
        if chance > 1e-4:
            assert abs(np.isclose(returns, amount).mean() - chance) < Z * (chance / rounds) ** 0.5


@pytest.mark.parametrize("options", HOUSE_RULES[:2])
def test_what_a_round_has_paid_tells_nothing_of_the_rest(options):
    """After an early win, as after an early loss, the rest of the round is worth the value of the state."""
    env = compact(**options)
    policy, mdp = eager(env), twentyone.mdp(env)
    data = twentyone.collect(policy, env, episodes=100_000, seed=0)
    paid = np.cumsum(data.rewards)
    still_to_come = paid[np.flatnonzero(data.terminated)][data.episodes] - paid
    for sign in (-1, 1):
        steps = (np.sign(data.rewards) == sign) & ~data.terminated
        assert agrees(still_to_come[steps] - mdp.state_values(policy)[mdp.states_of(data.next_observations[steps])], 0)


@pytest.mark.parametrize("engine", ["cards", "model"])
def test_a_vector_pays_early_too(engine):
    options = {"ledger": False, "card_weights": MANY_PAIRS}
    policy = eager(gym.make(BLACKJACK, **options))
    exact = twentyone.evaluate(policy, BLACKJACK, **options)
    returns = returns_through(BLACKJACK, policy, engine=engine, **options)
    assert agrees(returns, exact.value)
    assert agrees((returns - exact.value) ** 2, exact.std**2)


@pytest.mark.slow
def test_the_functional_environment_pays_early_too():
    jax = pytest.importorskip("jax")
    env, params = twentyone.envs.functional.make(BLACKJACK, ledger=False)
    game, mdp = env.game, twentyone.mdp(BLACKJACK, ledger=False)
    offer = game.rows(total=19, dealer_upcard=9, two_cards=1, insurance_offered=1)
    state = twentyone.envs.functional.EnvState(jax.numpy.int32(mdp.state_of(offer)), jax.numpy.int32(0))
    keys = jax.random.split(jax.random.key(0), 20_000)
    seen, _, rewards, done, _ = jax.vmap(lambda key: env.step(key, state, INSURE, params))(keys)
    assert (np.array(seen) == game.rows(total=19, dealer_upcard=9, two_cards=1)).all()
    assert not done.any()
    assert agrees(np.array(rewards), 4 / 13 - 0.5 * 9 / 13)


def test_a_discount_counts_from_the_step_that_pays():
    env = compact(card_weights=MANY_PAIRS)
    policy = eager(env)
    exact = twentyone.evaluate(policy, env, gamma=0.5)
    data = twentyone.collect(policy, env, episodes=100_000, seed=0)
    times = np.arange(len(data)) - np.searchsorted(data.episodes, data.episodes)
    returns = np.bincount(data.episodes, data.rewards * 0.5**times)
    assert (exact.method, exact.returns.method) == ("exact", "exact")
    assert exact.returns.mean == pytest.approx(exact.value, abs=1e-12)
    assert agrees(returns, exact.value)
    assert agrees((returns - exact.value) ** 2, exact.returns.variance)


@pytest.mark.slow
def test_an_agent_that_is_played_for_real_is_discounted_from_the_step_that_pays():
    rules, rng = {"ledger": False, "card_weights": MANY_PAIRS}, np.random.default_rng(0)
    policy = eager(gym.make(BLACKJACK, **rules))
    exact = twentyone.evaluate(policy, BLACKJACK, gamma=0.5, **rules)
    played = twentyone.evaluate(lambda seen: policy.act(seen, rng), BLACKJACK, gamma=0.5, takes="observation", **rules)
    assert played.method == "simulated"
    assert abs(played.returns.mean - exact.value) < Z * (exact.returns.variance / played.rounds) ** 0.5
    assert abs(played.value - exact.value) < Z * played.margin / 1.96


@pytest.mark.slow
def test_too_many_discounted_returns_are_simulated_or_refused():
    env = compact(**VEGAS)
    result = twentyone.evaluate("random", env, gamma=0.9)
    assert (result.method, result.returns.method) == ("exact", "simulated")
    with pytest.raises(InputError, match="too many values"):
        twentyone.mdp(env).returns("random", gamma=0.9)


def test_a_utility_is_of_the_whole_round():
    env = compact(card_weights=MANY_PAIRS)
    policy = eager(env)
    expected = sum(abs(amount) * chance for amount, chance in twentyone.evaluate(policy, env).returns)
    result = twentyone.evaluate(policy, env, utility=abs)
    assert (result.method, result.regret) == ("exact", None)
    assert result.value == pytest.approx(expected, abs=1e-12)
    simulated = twentyone.evaluate(policy, env, utility=abs, simulate=100_000)
    assert abs(simulated.value - expected) < Z * simulated.margin / 1.96


@pytest.mark.slow
def test_differences_under_a_utility_count_what_was_paid_early():
    """From a deck of tens, insurance wins 1. A push then makes a return of 1, and a bust makes 0."""
    env = compact(card_weights=[0] * 9 + [1])
    insuring = [lambda seen, move=move: INSURE if seen[6] else move for move in (STAND, HIT)]
    result = twentyone.evaluate(insuring[0], env, against=insuring[1], utility=abs)
    assert [one.gain for one in result.differences] == pytest.approx([1, 0])


@pytest.mark.parametrize("algo", ["mc", slow("mc-es"), slow("mc-off-policy"), slow("q-learning"), "model-based"])
def test_a_learner_counts_what_is_paid_early(algo, tmp_path):
    """From a deck of tens, insurance always wins 1, at once, and the hand is then a push."""
    rules = {"ledger": False, "card_weights": [0] * 9 + [1], "max_hands": 1, "double_on": "none", "surrender": "none"}
    run = twentyone.train(BLACKJACK, algo, steps=20_000, rules=rules, out=tmp_path)
    offer = twentyone.mdp(BLACKJACK, **rules).initial_state_distrib.argmax()
    assert run.q_values[offer, [STAND, INSURE]] == pytest.approx([0, 1], abs=0.2)


def test_the_costs_of_watched_moves_sum_to_the_regret():
    rules = VEGAS | {"ledger": False, "card_weights": MANY_PAIRS}
    policy, rng = eager(gym.make(BLACKJACK, **rules)), np.random.default_rng(0)
    envs = twentyone.RecordRegret(gym.make_vec(BLACKJACK, 2048, **rules))
    observations, _ = envs.reset(seed=0)
    for _ in range(60):
        observations, *_ = envs.step((policy(observations).cumsum(axis=1)[:, :-1] <= rng.random((2048, 1))).sum(axis=1))
    summary, exact = envs.summary(), twentyone.evaluate(policy, BLACKJACK, **rules)
    assert abs(summary.regret - exact.regret) < Z * (summary.regret_interval[1] - summary.regret) / 1.96


@pytest.mark.slow
def test_diagnose_knows_the_values_that_early_rewards_make():
    env = compact()
    assert twentyone.diagnose(twentyone.mdp(env).q_values(), env, gives="q_values").causes == []
    assert twentyone.diagnose(twentyone.mdp(env).q_values(gamma=0.8), env, gives="q_values").causes == [
        "wrong_discount"
    ]
