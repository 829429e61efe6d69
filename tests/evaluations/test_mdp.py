"""`mdp`, objectives and accuracy, against `P` worked through by hand, dealt cards and finite differences."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import (
    BLACKJACK,
    CLASSIC,
    HIT,
    INSURE,
    MATCH,
    OPTIMUM,
    SHOE,
    STAND,
    TWENTY_ONE,
    Z,
    arbitrary_policy,
    error_of,
)
from sb3_contrib import MaskablePPO
from scipy.sparse import diags, identity, kron
from scipy.sparse.linalg import spsolve
from stable_baselines3 import DQN

import twentyone
from twentyone import InputError
from twentyone.training.callbacks import RegretCallback

GAMES = [
    (BLACKJACK, {}),
    (BLACKJACK, {"peek": True, "max_hands": 1, "wager_steps": 2}),
    (CLASSIC, {"natural": True, "sab": False}),
    (TWENTY_ONE, {"decks": None, "players": 3, "reward": "share", "opponents": "stick-15"}),
]


@pytest.fixture(scope="module", params=GAMES, ids=str)
def env(request):
    return gym.make(request.param[0], **request.param[1])


def softmax(mdp, logits):
    weights = np.exp(logits) * mdp.action_mask
    return weights / weights.sum(axis=1, keepdims=True)


def cautious(amount):
    return -np.exp(-amount)


def test_the_arrays_are_p(env):
    mdp, model = twentyone.mdp(env), env.unwrapped
    assert (mdp.observations == model.state_observations).all()
    assert (mdp.initial_state_distrib == model.initial_state_distrib).all()
    assert (mdp.action_mask[:-1] == model.game.masks(mdp.observations[:-1])).all()
    for state in [
        *np.random.default_rng(0).integers(len(mdp.initial_state_distrib), size=200).tolist(),
        model.states[-1],
    ]:
        for action, outcomes in model.P[state].items():
            chances, next_states, rewards, _ = map(np.array, zip(*outcomes, strict=True))
            row = mdp.transitions[state * len(mdp.actions) + action].toarray()[0]
            np.testing.assert_allclose(row, np.bincount(next_states, chances, len(row)), atol=1e-15)
            assert mdp.rewards[state, action] == pytest.approx(chances @ rewards, abs=1e-11)


def test_rules_and_the_released_names():
    mdp = twentyone.mdp(BLACKJACK, rules={"max_hands": 1})
    assert repr(mdp) == repr(twentyone.mdp(BLACKJACK, max_hands=1)) != repr(twentyone.mdp(BLACKJACK))
    assert mdp.legal is mdp.action_mask and mdp.initial is mdp.initial_state_distrib


@pytest.mark.parametrize("gamma", [1, 0.7])
def test_values_solve_bellmans_equations(env, gamma):
    mdp = twentyone.mdp(env)
    policy = softmax(mdp, np.random.default_rng(0).normal(size=mdp.action_mask.shape))
    by_pair = kron(identity(len(policy)), np.ones(policy.shape[1])) @ diags(policy.ravel())
    steps = (identity(len(policy)) - gamma * by_pair @ mdp.transitions).tocsc()[:-1, :-1]
    values = np.append(spsolve(steps, (policy * mdp.rewards).sum(axis=1)[:-1]), 0)
    np.testing.assert_allclose(mdp.state_values(policy, gamma), values, atol=1e-12)
    np.testing.assert_allclose(
        mdp.occupancy(policy, gamma).sum(axis=1)[:-1], spsolve(steps.T, mdp.initial_state_distrib[:-1]), atol=1e-12
    )
    assert mdp.returns(policy, gamma).mean == pytest.approx(mdp.initial_state_distrib @ values, abs=1e-11)
    best = mdp.q_values(None, gamma)
    for q, after in ((mdp.q_values(policy, gamma), values), (best, np.nanmax(best, axis=1))):
        backed_up = mdp.rewards + gamma * (mdp.transitions @ after).reshape(q.shape)
        np.testing.assert_allclose(q, np.where(mdp.action_mask, backed_up, np.nan), atol=1e-12)
    assert twentyone.solve(env, gamma=gamma).value == pytest.approx(
        mdp.initial_state_distrib @ np.nanmax(best, axis=1), abs=1e-12
    )


def test_occupancy_and_returns_are_those_of_dealt_cards(env):
    mdp, policy, rounds = twentyone.mdp(env), arbitrary_policy(env), 200_000
    data, states = twentyone.collect(policy, env, rounds, seed=1), env.unwrapped.game.all_states()
    expected, seen = np.zeros((2, len(states), len(mdp.actions)))
    np.add.at(expected, states.numbers(mdp.observations[:-1]), rounds * mdp.occupancy(policy)[:-1])
    np.add.at(seen, (states.numbers(data.observations), data.actions), 1)
    assert not seen[expected == 0].any()
    often = expected > 50
    assert np.abs((seen - expected)[often] / expected[often] ** 0.5).max() < Z + 1
    returns = mdp.returns(policy)
    assert set(data.returns.round(12)) <= set(dict(returns))
    for amount, chance in returns:
        assert abs(np.isclose(data.returns, amount).sum() - rounds * chance) < Z * (rounds * chance + 1) ** 0.5
    assert returns.variance == pytest.approx(twentyone.evaluate(policy, env).std ** 2, abs=1e-10)


@pytest.mark.parametrize("gamma", [1, 0.8])
def test_the_gradient_is_that_of_finite_differences(env, gamma):
    mdp, rng = twentyone.mdp(env), np.random.default_rng(2)
    logits, direction = rng.normal(size=(2, *mdp.action_mask.shape))
    ahead, behind = (
        mdp.initial_state_distrib @ mdp.state_values(softmax(mdp, logits + h * direction), gamma) for h in (1e-4, -1e-4)
    )
    gradient = mdp.gradient(logits, gamma)
    assert (gradient * direction).sum() == pytest.approx((ahead - behind) / 2e-4, rel=1e-5)
    assert not gradient[~mdp.action_mask].any()


def test_quantiles_and_cvar_by_hand():
    result = twentyone.evaluate("stick-17", TWENTY_ONE, decks=None, seat=0)
    lose = 1 - 0.508029670
    assert np.allclose(result.returns, [(0, lose), (1, 1 - lose)], atol=1e-9)
    assert [result.quantile(level) for level in (0, lose - 1e-6, lose + 1e-6, 1)] == [0, 0, 1, 1]
    assert [result.cvar(level) for level in (0.2, 0.8, 1)] == pytest.approx([0, (0.8 - lose) / 0.8, 1 - lose])
    from_packs = twentyone.evaluate("dealer", decks=6)
    assert (result.returns.method, from_packs.returns.method) == ("exact", "simulated")
    assert abs(from_packs.returns.mean - from_packs.value) < Z / from_packs.returns.rounds**0.5


@pytest.mark.parametrize("objective", [{"gamma": 0.8}, {"utility": cautious}, {"utility": lambda won: won > 0.4}])
def test_objectives_are_exact(env, objective):
    policy, solution = arbitrary_policy(env), twentyone.solve(env, **objective)
    exact, dealt = (twentyone.evaluate(policy, env, simulate=rounds, **objective) for rounds in (None, 100_000))
    assert (exact.method, dealt.method) == ("exact", "simulated")
    assert abs(exact.value - dealt.value) < Z * error_of(dealt)
    assert exact.optimum == pytest.approx(solution.value, abs=1e-12)
    assert sum(mistake.cost for mistake in exact.mistakes) == pytest.approx(exact.regret, abs=1e-9)
    assert twentyone.evaluate(solution.policy, env, **objective).regret == pytest.approx(0, abs=1e-12)
    assert twentyone.evaluate("optimal", env, **objective).regret > -1e-12


def test_a_discounted_solution_has_action_values_by_state():
    plain, solution, mdp = twentyone.solve(CLASSIC), twentyone.solve(CLASSIC, gamma=0.5), twentyone.mdp(CLASSIC)
    listed = [list(row["values"].values()) for row in solution.action_values()]
    np.testing.assert_allclose(listed, mdp.q_values(gamma=0.5)[:-1])
    assert solution.dealer == plain.dealer != {}
    assert (solution.by_seat, solution.composition_value) == ({}, None)
    assert (plain.returns.mean, plain.cvar(1), plain.quantile(0)) == pytest.approx((plain.value, plain.value, -1))


def test_a_cautious_player_insures_a_natural_and_a_plain_one_does_not():
    natural_against_an_ace = gym.make(BLACKJACK).reset(options={"cards": "A A K"})[0]
    assert twentyone.solve(utility=cautious).policy.act(natural_against_an_ace) == INSURE
    plain = twentyone.solve(utility=lambda won: 3 * won + 1)
    assert (plain.policy.act(natural_against_an_ace), plain.value) == (STAND, pytest.approx(3 * OPTIMUM + 1))


def test_an_objective_is_simulated_without_a_model_or_a_table():
    squares = twentyone.evaluate("dealer", decks=8, utility=lambda won: won**2, precision=0.004)
    assert (squares.method, squares.regret) == ("simulated", None)
    assert squares.value == pytest.approx(0.9771**2 + 0.0567**2, abs=0.005)
    rng = np.random.default_rng(0)
    played = twentyone.evaluate(lambda seen: int(rng.integers(2)), CLASSIC, gamma=0.3, simulate=6000)
    exact = twentyone.evaluate("random", CLASSIC, gamma=0.3)
    assert abs(played.value - exact.value) < Z * error_of(played)
    assert played.optimum == pytest.approx(exact.optimum)
    assert abs(played.returns.mean - exact.value) < Z * (played.returns.variance / 6000) ** 0.5


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: twentyone.mdp(decks=6), "which cards are gone"),
        (lambda: twentyone.mdp(TWENTY_ONE), "decks=None"),
        (lambda: twentyone.mdp(SHOE), "bears on the next"),
        (lambda: twentyone.mdp(gym.make(CLASSIC, max_episode_steps=2)), "TimeLimit"),
        (lambda: twentyone.mdp(CLASSIC).gradient(np.zeros((3, 2))), "shape"),
        (lambda: twentyone.mdp(CLASSIC).gradient(np.full((291, 2), np.nan)), "NaN"),
        (lambda: twentyone.mdp(CLASSIC).gradient("logits"), "array of numbers"),
        (lambda: twentyone.mdp(CLASSIC).accuracy(np.full(291, np.nan)), "no finite value"),
        (lambda: twentyone.mdp(CLASSIC).returns().cvar(0), "above 0"),
        (lambda: twentyone.solve(CLASSIC, gamma=0.9).cell_values, "use action_values"),
        (lambda: twentyone.solve(decks=6, gamma=0.9), "no transition model"),
        (lambda: twentyone.evaluate("dealer", gamma=1.5), "from 0 to 1"),
        (lambda: twentyone.evaluate("dealer", gamma=0.5, utility=abs), "not both"),
        (lambda: twentyone.evaluate("dealer", MATCH, utility=abs), "single rounds"),
        (lambda: twentyone.evaluate("dealer", utility=np.log), "must be finite"),
        (lambda: twentyone.evaluate("dealer", utility=lambda won: 1 / won), "fails on the return 0"),
        (lambda: twentyone.evaluate("dealer", critic=abs), "critic"),
    ],
)
def test_what_has_no_answer_says_why(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_error_and_bias_are_weighted_by_occupancy():
    mdp = twentyone.mdp(CLASSIC)
    q, state = mdp.q_values(), mdp.state_of((20, 10, 0))
    assert twentyone.evaluate(q, CLASSIC, gives="q_values").accuracy.coverage == pytest.approx(1)
    q[state] += [0.5, -3]  # it never hits there, so that error counts for nothing
    occupancy = mdp.occupancy()
    share = occupancy[state, STAND] / occupancy.sum()
    found = mdp.accuracy(q)
    assert (found.bias, found.error) == pytest.approx((0.5 * share, 0.5 * share**0.5))
    assert twentyone.evaluate("optimal", CLASSIC).accuracy is None


def test_every_form_of_q_values_gets_the_same_accuracy():
    mdp = twentyone.mdp(CLASSIC)
    q = mdp.q_values() + np.random.default_rng(0).normal(0.1, 0.1, mdp.action_mask.shape)
    table = {tuple(seen): row for seen, row in zip(mdp.observations[-12::-1].tolist(), q[-12::-1], strict=True)}
    as_the_agent_sees_it = np.array([table.get(tuple(seen), [0, 0]) for seen in mdp.observations.tolist()])
    wanted = mdp.accuracy(as_the_agent_sees_it, table)
    for agent in (q, table, lambda seen: table[seen]):
        found = twentyone.evaluate(agent, CLASSIC, gives="q_values").accuracy
        assert (found.error, found.bias) == pytest.approx((wanted.error, wanted.bias))


def test_a_critic_is_held_against_its_own_policys_values():
    mdp, env = twentyone.mdp(CLASSIC), gym.wrappers.FlattenObservation(gym.make(CLASSIC))
    actor, critic = torch.nn.Linear(45, 2), torch.nn.Linear(45, 1)
    for weights in (*actor.parameters(), *critic.parameters()):
        torch.nn.init.zeros_(weights)
    found = twentyone.evaluate(actor, env, gives="logits", critic=critic).accuracy
    visits = mdp.occupancy("random").sum(axis=1)
    assert (found.of, found.bias) == ("critic", pytest.approx(-visits @ mdp.state_values("random") / visits.sum()))


def test_sb3_models_in_the_callback():
    mdp = twentyone.mdp(max_hands=1)
    seen, legal = torch.as_tensor(mdp.observations.copy()), mdp.action_mask.copy()
    for kind, settings in ((DQN, {}), (MaskablePPO, {"n_steps": 8})):
        tables = twentyone.CardVecEnv(BLACKJACK, 8, reward_scale=0.5, max_hands=1)
        callback = RegretCallback(BLACKJACK, max_hands=1)
        model = kind("MlpPolicy", tables, gamma=0.9, seed=0, **settings).learn(128, callback)
        if kind is DQN:
            wanted = mdp.accuracy(2 * model.q_net(seen), model, 0.9)
        else:
            sampled = model.policy.get_distribution(seen, legal).distribution.probs.detach().numpy()
            wanted = mdp.accuracy(2 * model.policy.predict_values(seen)[:, 0], sampled, 0.9)
        assert (callback.curve[-1]["error"], callback.curve[-1]["bias"]) == pytest.approx(
            (wanted.error, wanted.bias), abs=1e-5
        )


@pytest.mark.parametrize("algo", ["q-learning", "ppo", "dqn"])
def test_a_runs_curve_and_evaluate_agree(algo, tmp_path):
    settings = {"tables": 64, "steps": 2000} if algo != "q-learning" else {"steps": 2000, "textbook": True}
    run = twentyone.train(
        CLASSIC, algo, out=tmp_path, gamma=0.9, **settings, **({"learning_starts": 0} if algo == "dqn" else {})
    )
    found = twentyone.evaluate(run, CLASSIC).accuracy
    assert (found.error, found.bias, found.gamma) == pytest.approx((run.result["error"], run.result["bias"], 0.9))
    assert run.result["steps"] / 4 < run.result["rounds"] < run.result["steps"]


def test_q_learning_overestimates_and_double_q_does_not(tmp_path):
    q_learning, double_q = (
        twentyone.train(BLACKJACK, algo, out=tmp_path / algo, textbook=True, alpha=0.2, steps=1e6).result["bias"]
        for algo in ("q-learning", "double-q")
    )
    assert q_learning > double_q + 0.02
    assert q_learning > 0.02


@pytest.mark.parametrize("env_id", [BLACKJACK, CLASSIC, TWENTY_ONE, SHOE, MATCH])
def test_collected_steps_replay_in_order(env_id):
    data, game = twentyone.collect("random", env_id, 300, seed=4), gym.make(env_id).unwrapped.game
    goes_on = np.flatnonzero(~data.terminated)
    assert (data.next_observations[goes_on] == data.observations[goes_on + 1]).all()
    assert (data.next_masks[goes_on] == data.masks[goes_on + 1]).all()
    assert (np.diff(data.episodes) == data.terminated[:-1]).all() and data.terminated.sum() == 300
    assert data.masks[np.arange(len(data)), data.actions].all() and (data.masks == game.masks(data.observations)).all()
    np.testing.assert_allclose(data.probabilities, 1 / data.masks.sum(axis=1))
    again, other = (twentyone.collect("random", env_id, 300, seed) for seed in (4, 5))
    assert all((again.arrays()[name] == array).all() for name, array in data.arrays().items())
    assert other.returns.tolist() != data.returns.tolist()


def test_collect_deals_the_cards_that_evaluate_does():
    simulated = twentyone.evaluate("random", simulate=40_000, seed=3)
    assert twentyone.collect("random", episodes=40_000, seed=3).returns.mean() == pytest.approx(simulated.value)


@pytest.mark.parametrize("weighted", [False, True])
def test_importance_sampling_intervals_cover_the_exact_value(weighted):
    exact = twentyone.evaluate("dealer", CLASSIC).value
    estimates = [
        twentyone.collect("random", CLASSIC, 3000, seed).importance_sampling("dealer", weighted) for seed in range(100)
    ]
    covered = sum(one.interval[0] < exact < one.interval[1] for one in estimates)
    assert abs(covered - 95) < Z * (100 * 0.95 * 0.05) ** 0.5
    values = [one.value for one in estimates]
    assert abs(np.mean(values) - exact) < Z * np.std(values) / 10


def test_importance_sampling_refuses_a_target_that_the_data_does_not_cover():
    with pytest.raises(InputError, match="never makes"):
        twentyone.collect("dealer", CLASSIC).importance_sampling(lambda seen: HIT * (seen[0] < 18))


def test_a_minari_id_needs_its_version():
    with pytest.raises(twentyone.InputError, match="blackjack/random-v0"):
        twentyone.collect("random", episodes=10).to_minari("blackjack/random")


def test_a_model_too_large_for_lists_is_refused(monkeypatch):
    monkeypatch.setattr("twentyone.solvers.dynamics.MOST_PAIRS_IN_LISTS", 100)
    with pytest.raises(twentyone.InputError, match=r"limit is 100: twentyone\.mdp"):
        _ = gym.make(CLASSIC).unwrapped.P
