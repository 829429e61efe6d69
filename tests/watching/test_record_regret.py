"""`RecordRegret` prices the moves that reach the game, in every kind of environment and under any wrappers."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import Autoreset, FlattenObservation, TimeLimit, TransformAction, TransformReward
from helpers import BLACKJACK, CLASSIC, HIT, MATCH, SHOE, SPLIT, STAND, TWENTY_ONE, slow
from stable_baselines3 import A2C
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

import twentyone
from twentyone import InputError, RecordRegret

MODES = ("NextStep", "SameStep", "Disabled")
STEPS = 60


def actions_for(env, shape=STEPS):
    space = getattr(env, "single_action_space", env.action_space)
    return np.random.default_rng(0).integers(space.n, size=shape)


def play(env, actions, seed=0):
    """The cost of each move of a single environment."""
    env.reset(seed=seed)
    costs = []
    for action in actions:
        *_, terminated, truncated, info = env.step(action)
        costs.append(info["regret"])
        if terminated or truncated:
            env.reset()
    return costs


def play_vector(envs, actions, seed=0):
    """The moves of each sub-environment, and their costs, without the steps that only reset."""
    mode, moves = envs.metadata["autoreset_mode"].value, [[] for _ in range(envs.num_envs)]
    envs.reset(seed=seed)
    resetting = np.zeros(envs.num_envs, bool)
    for row in actions:
        *_, terminated, truncated, info = envs.step(row)
        assert not info["regret"][resetting].any() and info["_regret"].all()
        for place in np.flatnonzero(~resetting):
            moves[place].append((row[place], info["regret"][place]))
        if mode == "NextStep":
            resetting = terminated | truncated
        elif mode == "Disabled" and (terminated | truncated).any():
            envs.reset(options={"reset_mask": terminated | truncated})
    return moves


def assert_as_singles(moves, env_id, **options):
    for place, own in enumerate(moves):
        actions, costs = zip(*own, strict=True)
        assert play(RecordRegret(gym.make(env_id, **options)), actions, seed=place) == pytest.approx(costs)
        assert any(costs)


def test_costs_worked_by_hand():
    """On 20, a hit goes bust unless it draws an Ace."""
    env, q = RecordRegret(gym.make(CLASSIC)), twentyone.mdp(CLASSIC).q_values()
    on_20, on_21 = q[twentyone.mdp(CLASSIC).states_of([(20, 10, 0), (21, 10, 0)]), STAND]
    env.reset(options={"hand": "10 10", "upcard": "10", "cards": "K"})
    assert env.step(HIT)[4]["regret"] == pytest.approx(on_20 - (on_21 - 12) / 13)
    env.reset(options={"hand": "10 10", "upcard": "10"})
    assert env.step(STAND)[4]["regret"] == 0
    (mistake,) = env.summary().mistakes
    assert (mistake.hand, mistake.move, mistake.best, mistake.frequency) == ("hard 20 v 10", "hit", "stick", 0.5)


@pytest.mark.parametrize("env_id", [CLASSIC, "Blackjack-v1"])
def test_a_natural_is_told_from_a_soft_21_even_if_the_cards_are_set(env_id):
    env, costs = RecordRegret(gym.make(env_id)), []
    for hand in ([1, 10], [1, 5, 5]):
        env.reset(seed=0)
        env.unwrapped.player, env.unwrapped.dealer = hand, [6, 10]
        costs.append(env.step(HIT)[4]["regret"])
    mdp = twentyone.mdp(CLASSIC)
    stick, hit = mdp.q_values()[mdp.state_of((21, 6, 1))]
    assert costs == pytest.approx([1 - hit, stick - hit])
    assert env.summary().value is None


def test_each_cost_is_the_models_and_an_illegal_move_costs_what_standing_does():
    env, mdp = RecordRegret(gym.make(BLACKJACK)), twentyone.mdp(BLACKJACK)
    q, (observation, info) = mdp.q_values(), env.reset(seed=0)
    assert info["regret"] == 0
    for action in actions_for(env, 300):
        row = q[mdp.state_of(observation)]
        observation, _, done, _, info = env.step(action)
        assert info["regret"] == pytest.approx(np.nanmax(row) - row[0 if info["illegal_action"] else action])
        if done:
            observation, _ = env.reset()


@pytest.mark.parametrize(("env_id", "rules"), [(BLACKJACK, {"decks": 1}), ("Blackjack-v1", {})])
def test_no_card_observation_or_reward_changes(env_id, rules):
    watched, plain = RecordRegret(gym.make(env_id, **rules)), gym.make(env_id, **rules)
    assert watched.observation_space == plain.observation_space and isinstance(watched, gym.Wrapper)
    np.testing.assert_equal(watched.reset(seed=3)[0], plain.reset(seed=3)[0])
    for action in actions_for(plain, 500):
        ours, theirs = watched.step(action), plain.step(action)
        del ours[4]["regret"]
        np.testing.assert_equal(ours, theirs)
        if ours[2]:
            np.testing.assert_equal(watched.reset()[0], plain.reset()[0])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("env_id", "how", "options"),
    [
        (BLACKJACK, "vector_entry_point", {}),
        (BLACKJACK, "vector_entry_point", {"decks": 1, "max_episode_steps": 2}),
        (TWENTY_ONE, "sync", {}),
        ("Blackjack-v1", "sync", {}),
        pytest.param(TWENTY_ONE, "async", {}, marks=pytest.mark.integration),
        pytest.param("Blackjack-v1", "async", {}, marks=pytest.mark.integration),
    ],
)
def test_a_vector_costs_what_its_single_environments_do(env_id, how, options, mode):
    modes = {"autoreset_mode": mode} if how == "vector_entry_point" else {"vector_kwargs": {"autoreset_mode": mode}}
    envs = RecordRegret(gym.make_vec(env_id, 3, how, **modes, **options))
    moves = play_vector(envs, actions_for(envs, (STEPS, 3)))
    assert_as_singles(moves, env_id, **options)
    assert isinstance(envs, gym.vector.VectorEnv) and envs.curve[-1]["steps"] == sum(map(len, moves))
    envs.close()


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecNormalize(twentyone.CardVecEnv(BLACKJACK, 2, reward_scale=0.1), norm_obs=False),
        lambda: make_vec_env(BLACKJACK, 2, wrapper_class=FlattenObservation),
        pytest.param(
            lambda: make_vec_env(f"twentyone:{BLACKJACK}", 2, vec_env_cls=SubprocVecEnv), marks=pytest.mark.slow
        ),
    ],
)
def test_an_sb3_vec_env_costs_what_its_single_environments_do(make):
    envs = RecordRegret(make())
    envs.seed(0)
    envs.reset()
    actions = actions_for(envs, (STEPS, 2))
    costs = [[info["regret"] for info in envs.step(row)[3]] for row in actions]
    assert_as_singles(map(zip, actions.T, np.transpose(costs)), BLACKJACK)
    envs.close()


class Contrary(gym.Wrapper):
    def step(self, action):
        return self.env.step(1 - action)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: RecordRegret(Contrary(FlattenObservation(TransformReward(env, lambda reward: 5 * reward)))),
        lambda env: Contrary(FlattenObservation(RecordRegret(env))),
        lambda env: RecordRegret(TransformAction(env.unwrapped, lambda action: 1 - action, env.action_space)),
    ],
)
def test_it_sees_the_move_that_reaches_the_game(wrap):
    actions = actions_for(gym.make(CLASSIC))
    assert play(wrap(gym.make(CLASSIC)), 1 - actions) == play(RecordRegret(gym.make(CLASSIC)), actions)


def test_a_step_that_only_resets_costs_nothing():
    env = RecordRegret(Autoreset(gym.make(CLASSIC)))
    env.reset(options={"hand": "10 10", "upcard": "5", "cards": "K"})
    assert [env.step(HIT)[4]["regret"] > 0 for _ in range(2)] == [True, False]
    assert env.summary().rounds == 1


@pytest.mark.parametrize(
    "wrap", [lambda env: RecordRegret(TimeLimit(env, 1)), lambda env: TimeLimit(RecordRegret(env), 1)]
)
def test_a_round_that_is_cut_short_is_charged_what_it_was_still_worth(wrap):
    env, mdp = wrap(gym.make(CLASSIC)), twentyone.mdp(CLASSIC)
    env.reset(options={"hand": "5 6", "upcard": "6", "cards": "9"})
    assert env.step(HIT)[4]["regret"] == 0
    env.reset()
    summary = env.get_wrapper_attr("summary")()
    assert summary.regret == pytest.approx(mdp.state_values()[mdp.state_of((20, 6, 0))])
    assert "reset before their end" in summary.notes[0]
    (rest,) = summary.mistakes
    assert (rest.hand, rest.cost) == ("the rest, which is the charge for rounds that were cut short", summary.regret)


def test_from_a_pack_the_rest_of_the_regret_is_luck_alone_until_a_round_is_cut_short():
    env = RecordRegret(gym.make(BLACKJACK, decks=1))
    env.reset(seed=0, options={"hand": "8 8", "upcard": "6", "cards": "3 2 K K K"})
    assert [env.step(action)[2] for action in (SPLIT, STAND, STAND)] == [False, False, True]
    assert env.summary().mistakes[-1].hand == "the rest, which is the luck of the simulated cards"
    env.reset(options={"hand": "5 6", "upcard": "6", "cards": "9 K K"})
    env.step(HIT)
    env.reset()
    assert env.summary().mistakes[-1].hand.endswith("cards (with the charge for any rounds that were cut short)")


def test_there_is_no_value_if_deals_are_thrown_away():
    env = RecordRegret(gym.make(CLASSIC))
    env.reset(seed=0)
    for _ in range(100):
        while env.reset()[0][0] < 12:
            pass
        env.step(STAND)
    assert env.summary().value is None and "never played" in str(env.summary())


def test_only_the_moves_through_the_wrapper_count():
    inner = gym.make(CLASSIC)
    env = RecordRegret(FlattenObservation(inner))
    play(env, [STAND] * 20)
    before = env.summary()
    inner.reset()
    inner.step(STAND)
    result = twentyone.evaluate(lambda one_hot: one_hot[:32].argmax() < 17, env)
    assert result.method == "exact" and "RecordRegret" not in result.read_as and "MoveTap" not in result.read_as
    assert (env.summary().rounds, env.summary().regret) == (20, before.regret)
    assert play(RecordRegret(inner), [STAND] * 20) == play(RecordRegret(gym.make(CLASSIC)), [STAND] * 20)


def test_the_last_rounds_and_the_curve(monkeypatch):
    monkeypatch.setattr("twentyone.evaluations.watching.history.ROUNDS_KEPT", 1500)
    monkeypatch.setattr("twentyone.evaluations.watching.summary.ROUNDS_KEPT", 1500)
    env = RecordRegret(gym.make(CLASSIC))
    assert env.curve == [] and np.isnan(env.summary().regret) and "No round" in str(env.summary())
    costs = np.array(play(env, [STAND] * 5200))
    for last in (1, 700, 1500, None, 10**6):
        summary, expected = env.summary(last=last), costs[-(last or 5200) :]
        assert (summary.rounds, summary.regret) == (len(expected), pytest.approx(expected.mean()))
        assert sum(one.cost for one in summary.mistakes) == pytest.approx(summary.regret)
        assert summary.value == pytest.approx(-0.0431131 - summary.regret, abs=1e-7)
    assert [point["steps"] for point in env.curve] == [*range(500, 5001, 500), 5200]
    assert env.curve[1]["regret"] == pytest.approx(costs[500:1000].mean())
    assert env.curve[-1]["cumulative_regret"] == pytest.approx(costs.sum())
    assert len(env._history._blocks) <= 4
    with pytest.raises(InputError, match="only the last 1,500 rounds"):
        env.summary(last=2000)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alone(duplicate, tmp_path):
    env = RecordRegret(gym.make(TWENTY_ONE), log=tmp_path / "curve.csv")
    play(env, [STAND] * 10)
    twin = duplicate(env)
    assert play(twin, [STAND] * 600)[:10] == play(env, [STAND] * 10)
    assert (env.summary().rounds, twin.summary().rounds) == (20, 610)
    assert len((tmp_path / "curve.csv").read_text().splitlines()) == 1
    envs = RecordRegret(gym.make_vec(TWENTY_ONE, 2))
    moves = play_vector(envs, actions_for(envs, (9, 2)))
    assert play_vector(duplicate(envs), actions_for(envs, (9, 2))) == moves


def test_the_script_around_it_goes_on_working():
    envs = RecordRegret(gym.make_vec(BLACKJACK, 2))
    envs.reset(seed=0)
    assert envs.action_masks().shape == (2, 6)
    assert "regret" in gym.make(RecordRegret(gym.make(BLACKJACK)).spec).reset()[1]
    env = RecordRegret(gym.make(BLACKJACK))
    model = A2C("MlpPolicy", env, n_steps=20).learn(40)
    assert env.curve[-1]["steps"] == 40 and twentyone.evaluate(model, env).method == "exact"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: gym.make(SHOE), "no known cost, because what happens in one round bears on the next"),
        (lambda: gym.make(MATCH), "no known cost"),
        (lambda: gym.make("FrozenLake-v1"), "expected a twentyone environment"),
        (lambda: BLACKJACK, "takes a Gymnasium environment"),
        (lambda: RecordRegret(gym.make(CLASSIC)), "already has"),
        (
            lambda: DummyVecEnv(
                [lambda name=name: gym.make(TWENTY_ONE, opponents=name) for name in ("dealer", "random")]
            ),
            "different rules or opponents",
        ),
        slow(lambda: gym.make_vec(CLASSIC, 2, "async", wrappers=[Contrary]), "Contrary may change them"),
    ],
)
def test_refusals(make, words):
    with pytest.raises(InputError, match=words):
        RecordRegret(make())


@pytest.mark.parametrize("env_id", [CLASSIC, "Blackjack-v1"])
def test_rules_that_change_under_it_are_refused(env_id):
    env = RecordRegret(gym.make(env_id))
    env.reset(seed=0)
    env.set_wrapper_attr("sab", False)
    with pytest.raises(InputError, match="rules or the opponents have changed"):
        env.step(STAND)


def test_a_step_before_the_deal_gets_gymnasiums_error():
    with pytest.raises(gym.error.ResetNeeded):
        RecordRegret(gym.make(BLACKJACK)).step(STAND)
