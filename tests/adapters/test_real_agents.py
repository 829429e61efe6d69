"""Agents as people write them. Each has one right score: that of the moves it really makes."""

from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, PLAIN, STATES, hits, slow

import twentyone


def right(agent, env, want=None):
    """The score is the true one: exactly, or within its own interval."""
    want = (
        twentyone.evaluate(PLAIN, env.unwrapped if hasattr(env, "unwrapped") else env).value if want is None else want
    )
    result = twentyone.evaluate(agent, env)
    if result.method == "exact":
        assert result.value == pytest.approx(want, abs=1e-9)
    else:
        low, high = result.interval
        assert abs(result.value - want) < high - low < 0.1


def right_or_refused(agent, env, want=None):
    try:
        right(agent, env, want)
    except twentyone.InputError as error:
        assert len(str(error)) > 30


def tutorial_table():
    table = defaultdict(lambda: np.zeros(2))
    for state, action in PLAIN.items():
        table[state][action] = 1.0
    return table


def test_a_function_over_the_tutorials_table_plays_the_full_game():
    table = tutorial_table()
    right(lambda observation: int(np.argmax(table[observation])), BLACKJACK)


def test_the_table_can_still_be_scored_afterwards():
    table = tutorial_table()
    twentyone.evaluate(lambda observation: int(np.argmax(table[observation])), BLACKJACK)
    assert {len(key) for key in table} == {3}
    right(table, BLACKJACK)


def test_a_lookup_with_a_default():
    right(lambda observation: PLAIN.get(observation, 0), BLACKJACK)


@pytest.mark.parametrize("names", [("stand", "hit"), ("STICK", "HIT"), ("0", "1")])
def test_q_values_by_the_actions_names(names):
    right({state: {names[a]: float(a == best) for a in (1, 0)} for state, best in PLAIN.items()}, CLASSIC)
    right({(state, names[a]): float(a == best) for state, best in PLAIN.items() for a in (0, 1)}, CLASSIC)


def test_keys_in_another_order():
    right_or_refused({(u, t, s): action for (t, u, s), action in PLAIN.items()}, CLASSIC)


def test_an_ace_written_as_11():
    right({(t, 11 if u == 1 else u, s): action for (t, u, s), action in PLAIN.items()}, CLASSIC)


def test_parameters_named_in_another_order():
    def policy(dealer_card, player_sum, usable_ace):
        return hits(player_sum, dealer_card, usable_ace)

    right(policy, CLASSIC)


def test_states_numbered_by_another_library_are_not_taken_for_ours():
    """bettermdptools has 290: hard 4 to 21, soft 12 to 21 and a natural, each against 2 to 10 and then the Ace."""
    hands = [(t, 0) for t in range(4, 22)] + [(t, 1) for t in range(12, 22)] + [(21, 1)]
    moves = [hits(total, upcard, soft) for total, soft in hands for upcard in [*range(2, 11), 1]]
    right_or_refused(dict(enumerate(moves)), CLASSIC)


def test_through_an_observation_wrapper():
    env = gym.wrappers.FlattenObservation(gym.make(CLASSIC))
    right(lambda x: hits(x[:32].argmax(), x[32:43].argmax(), x[43:].argmax()), env)


def test_through_a_wrapper_that_keeps_the_shape():
    env = gym.make(BLACKJACK)
    scale = env.observation_space.nvec.astype(np.float32)
    env = gym.wrappers.TransformObservation(env, lambda o: o / scale, gym.spaces.Box(0, 1, scale.shape))
    right(lambda x: hits(*np.rint(x * scale)[:3]) * (x[6] == 0) * (x[7] == 0), env)


def test_through_an_action_wrapper():
    env = gym.make(CLASSIC)
    env = gym.wrappers.TransformAction(env, lambda action: 1 - action, env.action_space)
    right(lambda observation: 1 - hits(*observation), env)


def test_an_agent_that_breaks_one_tie_at_random():
    rng, tie = np.random.default_rng(0), (13, 10, 0)
    mixed = {state: [0.5, 0.5] if state == tie else np.eye(2)[best] for state, best in PLAIN.items()}

    def act(observation):
        return int(rng.integers(2)) if tuple(observation) == tie else hits(*observation)

    right_or_refused(act, CLASSIC, twentyone.evaluate(mixed, CLASSIC).value)


def test_a_policy_is_scored_as_it_is_now():
    limit = [12]
    policy = twentyone.as_policy(lambda observation: observation[0] < limit[0], CLASSIC)
    twentyone.evaluate(policy, CLASSIC)
    limit[0] = 17
    played = {state: policy.act(state) for state in STATES}
    right(policy, CLASSIC, twentyone.evaluate(played, CLASSIC).value)


def test_a_built_in_policy_under_other_rules():
    env = gym.make(BLACKJACK, surrender="any", double_after_split=False, insurance="none")
    right_or_refused(
        twentyone.as_policy("random", gym.make(BLACKJACK, surrender="none")),
        env,
        twentyone.evaluate("random", env).value,
    )


def test_a_policy_that_never_saw_an_upcard_is_worth_the_same_with_one():
    solution = twentyone.solve("twenty-one", decks=None)
    right_or_refused(
        solution.policy, gym.make("twentyone/TwentyOne-v0", decks=None, dealer_upcard=True), solution.value
    )


def test_missing_states_show_when_the_result_is_printed():
    result = twentyone.evaluate({(20, 10, False): 0, (12, 2, False): 1}, CLASSIC)
    assert "278" in str(result) and "278" in result._repr_html_()


def test_a_model_trained_under_vec_normalize():
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    env = VecNormalize(DummyVecEnv([lambda: gym.wrappers.FlattenObservation(gym.make(CLASSIC))]))
    model = sb3.PPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(256)
    env.training = False
    one_hot = np.array([gym.spaces.flatten(gym.make(CLASSIC).observation_space, state) for state in STATES])
    moves = model.predict(env.normalize_obs(one_hot), deterministic=True)[0]
    want = twentyone.evaluate(dict(zip(STATES, moves.tolist(), strict=True)), CLASSIC).value
    assert twentyone.evaluate(model, env).value == pytest.approx(want, abs=1e-9)


def test_a_recurrent_model_is_played_with_its_memory():
    contrib = pytest.importorskip("sb3_contrib")
    env = gym.wrappers.FlattenObservation(gym.make(BLACKJACK))
    model = contrib.RecurrentPPO("MlpLstmPolicy", env, seed=0, policy_kwargs={"lstm_hidden_size": 8})
    assert twentyone.evaluate(model, env).method == "simulated"


def test_a_torch_module():
    torch = pytest.importorskip("torch")
    env = gym.wrappers.FlattenObservation(gym.make(CLASSIC))
    torch.manual_seed(0)
    network = torch.nn.Linear(45, 2)
    one_hot = np.array([gym.spaces.flatten(env.unwrapped.observation_space, state) for state in STATES], np.float32)
    moves = network(torch.from_numpy(one_hot)).argmax(1).tolist()
    right(network, env, twentyone.evaluate(dict(zip(STATES, moves, strict=True)), CLASSIC).value)


# The figures beside the value, and the question that they answer


@pytest.mark.parametrize("rules", [{"preset": "vegas", "wager_steps": 2}, slow({"decks": 6})], ids=str)
def test_mistakes_on_split_hands_are_counted(rules):
    """Where every mistake is on a split hand, the costs still sum to the regret, and agreement is not total."""
    env = gym.make(BLACKJACK, **rules)
    best = twentyone.as_policy("optimal", env)

    def policy(observation):
        seen = np.asarray(observation)
        stands = (seen[..., 5] > 0) & ((seen[..., 10] > 0) | ("preset" in rules))
        return np.where(stands, 0, best(seen).argmax(-1))

    result = twentyone.evaluate(policy, env)
    assert sum(mistake.cost for mistake in result.mistakes) == pytest.approx(result.regret, abs=0.002)
    assert result.agreement.get("optimal", 0) < 0.999


def test_a_reward_wrapper_is_not_dropped_in_silence():
    env = gym.wrappers.TransformReward(gym.make(BLACKJACK), lambda reward: reward if reward > 0 else 2 * reward)
    result = twentyone.evaluate("dealer", env)
    assert result.value == pytest.approx(-0.056746302) and "TransformReward" in str(result)


def test_a_result_names_its_opponents():
    assert "never-bust" in str(twentyone.evaluate("dealer", "twenty-one", opponents="never-bust"))


def test_a_match_is_not_solved_as_one_round():
    try:
        solution = twentyone.solve("match", decks=None)
    except twentyone.InputError:
        return
    assert solution.value > 1 or "one round" in str(solution)


def test_a_short_simulation_has_an_honest_interval():
    """A 95% interval from 20 rounds, which is two matches, covers the truth, or so few are refused."""
    truth = twentyone.evaluate("stick-16", "match", simulate=2_000_000).value
    try:
        found = [twentyone.evaluate("stick-16", "match", simulate=20, seed=seed).interval for seed in range(1, 201)]
    except twentyone.InputError:
        return
    assert sum(low <= truth <= high for low, high in found) >= 180
