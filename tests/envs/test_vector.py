"""Our vector environments beside Gymnasium's and Stable-Baselines3's own, over the same cards."""

import copy
import pickle
import tracemalloc
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics
from helpers import BLACKJACK, CLASSIC, HIT, IDS, MATCH, SHOE, SPLIT, STAND, slow
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

import twentyone
from twentyone import CardVecEnv, InputError

NUM_ENVS = 5
MODES = ["NextStep", "SameStep", "Disabled"]
STACKS = [{}, {"cards": "8 6 8 2 3"}, {"cards": "A 5 K 7"}]
LOW_HAND = {"hand": ["2", "3"], "upcard": "5"}
KEYWORDS = [
    {},
    {"reveal": True},
    {"max_episode_steps": 2, "disable_env_checker": True},
    {"max_episode_steps": 3, "reveal": True, "render_mode": "ansi_list"},
    {"max_episode_steps": -1, "render_mode": "ansi"},
]
CASES = [
    (env_id, keywords) if i == j else slow(env_id, keywords)
    for i, env_id in enumerate(IDS)
    for j, keywords in enumerate(KEYWORDS)
]
"""Every game with every set of keywords. The quick suite has each of them once."""


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert set(ours) == set(theirs)
        for key in ours:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, np.ndarray) and theirs.dtype != object:
        np.testing.assert_array_equal(ours, theirs, strict=True)
    elif isinstance(theirs, list | tuple | np.ndarray):
        assert isinstance(ours, type(theirs))
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
    else:
        assert (ours, type(ours)) == (theirs, type(theirs))


def for_single_env(keywords):
    return {"reveal": False} | keywords


def both(env_id, mode="NextStep", **keywords):
    ours = gym.make_vec(env_id, NUM_ENVS, autoreset_mode=mode, **keywords)
    return ours, gym.make_vec(env_id, NUM_ENVS, "sync", {"autoreset_mode": mode}, **for_single_env(keywords))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("env_id", "keywords"), CASES, ids=str)
def test_everything_is_as_sync_vector_env_returns_it(env_id, mode, keywords):
    (ours, theirs), rng = both(env_id, mode, **keywords), np.random.default_rng(0)

    def alike(method, *arguments, **named):
        got, wanted = (getattr(envs, method)(*arguments, **copy.deepcopy(named)) for envs in (ours, theirs))
        assert_same(got, wanted)
        return got

    for name in ("observation_space", "action_space", "single_observation_space", "metadata", "render_mode"):
        assert getattr(ours, name) == getattr(theirs, name)
    alike("reset", seed=3, options=STACKS[1])
    for step in range(90):
        _, _, terminated, truncated, _ = alike("step", rng.integers(ours.single_action_space.n, size=NUM_ENVS))
        if step % 4 == 0:
            alike("call", "action_masks")
            alike("get_attr", "np_random_seed")
            if ours.render_mode:
                alike("render")
        chosen = (rng.random(NUM_ENVS) < 0.03) | ((terminated | truncated) & (mode == "Disabled"))
        if chosen.any():
            seed = [None, step, [None, 7, None, step, 1]][rng.integers(3)]
            alike("reset", seed=seed, options={"reset_mask": chosen, **STACKS[rng.integers(3)]})
    alike("reset")


@pytest.mark.parametrize(("env_id", "keywords"), CASES, ids=str)
def test_everything_is_as_dummy_vec_env_returns_it(env_id, keywords):
    def make():
        env = gym.make(env_id, **for_single_env(keywords))
        space = gym.spaces.MultiDiscrete(list(env.unwrapped.game.sizes.values()), np.int32)
        return gym.wrappers.TransformObservation(env, partial(np.array, dtype=np.int32), space)

    ours, theirs, rng = (
        CardVecEnv(env_id, NUM_ENVS, **keywords),
        DummyVecEnv([make] * NUM_ENVS),
        np.random.default_rng(0),
    )

    def alike(method, *arguments, **named):
        got, wanted = (getattr(envs, method)(*arguments, **named) for envs in (ours, theirs))
        assert_same(got, wanted)
        assert_same(ours.reset_infos, theirs.reset_infos)

    assert (ours.metadata, ours.render_mode) == (theirs.metadata, theirs.render_mode)
    alike("seed", 9)
    for step in range(60):
        if step % 20 == 0:
            alike("set_options", [STACKS[index] for index in rng.integers(3, size=NUM_ENVS)])
            alike("reset")
        alike("step", rng.integers(ours.action_space.n, size=NUM_ENVS))
        assert_same(
            list(ours.env_method("action_masks", indices=[3, 1])), theirs.env_method("action_masks", indices=[3, 1])
        )
        if ours.render_mode and step % 4 == 0:
            alike("env_method", "render", indices=[4, 0])
        if step % 7 == 0:
            got, wanted = (envs.env_method("reset", seed=step, indices=2)[0][1] for envs in (ours, theirs))
            assert_same(got, wanted)
    alike("env_is_wrapped", gym.wrappers.TimeLimit, indices=[0, 1])
    for name in ("decode", "label"):
        alike("has_attr", name)


class FinalTotals(gym.vector.VectorWrapper):
    """Replaces each final observation with something of another shape, in place."""

    def step(self, actions):
        *stepped, info = self.env.step(actions)
        for index, final in enumerate(info.get("final_obs", ())):
            if final is not None:
                info["final_obs"][index] = np.array([final[0] / 21])
        return *stepped, info


@pytest.mark.parametrize("env_id", [CLASSIC, BLACKJACK])
@pytest.mark.parametrize("wrapper", [FinalTotals, DictInfoToList, RecordEpisodeStatistics])
def test_wrappers_take_final_observations(env_id, wrapper):
    ours, theirs = (wrapper(envs) for envs in both(env_id, "SameStep"))
    ours.reset(seed=0), theirs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(2, size=(20, NUM_ENVS)):
        got, wanted = ours.step(actions), theirs.step(actions)
        for info in (got[4], wanted[4]):
            if "episode" in info:
                del info["episode"]["t"]
        for same in (got, copy.deepcopy(got), pickle.loads(pickle.dumps(got))):
            assert_same(same, wanted)


def test_final_observations_are_also_rows():
    envs = gym.make_vec(BLACKJACK, 2, autoreset_mode="SameStep")
    envs.reset(seed=0, options=LOW_HAND)
    info = envs.step([STAND, HIT])[4]
    assert np.asarray(info["final_obs"])[:, 0].tolist() == info["final_obs"][:, 0].tolist() == [5, 0]
    assert info["final_obs"][info["_final_obs"]].shape == (1, 12)


def test_an_ended_sub_environment_waits_when_autoreset_is_disabled():
    envs = gym.make_vec(CLASSIC, 2, autoreset_mode="Disabled")
    envs.reset(seed=0, options=LOW_HAND), envs.step([HIT, STAND])
    with pytest.raises(gym.error.ResetNeeded, match="sub-environment 1"):
        envs.step([STAND, STAND])


def test_attributes_are_each_sub_environments_own_and_take_effect():
    for envs in both(CLASSIC, sab=False):
        envs.reset(seed=0, options={"hand": "A K", "upcard": "5"})
        envs.set_attr("label", list("abcde"))
        envs.set_attr("natural", True)
        envs.set_attr("dealer", [[10, 7], [1, 10], [10, 8], [10, 9], [10, 10]])
        envs = copy.deepcopy(envs)
        envs.envs[-1].unwrapped.player = [10, 9]
        assert envs.get_attr("label") == tuple("abcde")
        assert envs.get_attr("natural") == (True,) * NUM_ENVS
        assert envs.step([STAND] * NUM_ENVS)[1].tolist() == [1.5, 0, 1.5, 1.5, -1]
        with pytest.raises(AttributeError):
            envs.get_attr("colour")
        with pytest.raises(ValueError, match="5"):
            envs.set_attr("label", ["a"])


def test_one_sub_environment_can_be_made_strict():
    envs = CardVecEnv(BLACKJACK, 2)
    envs.set_attr("illegal", "raise", indices=[1])
    envs.set_options(LOW_HAND), envs.reset()
    assert envs.get_attr("illegal") == ["stand", "raise"]
    with pytest.raises(InputError, match="not legal"):
        envs.step(np.array([STAND, SPLIT]))
    assert envs.step(np.array([SPLIT, STAND]))[3][0]["illegal_action"]


@pytest.mark.parametrize(("name", "values"), [("sab", [True, False]), ("rules", None), ("render_mode", "ansi")])
def test_what_the_compiled_loop_would_ignore_is_refused(name, values):
    with pytest.raises(InputError, match=name):
        gym.make_vec(CLASSIC, 2).set_attr(name, values)


def test_vec_monitor_logs_keys_of_the_single_environment():
    envs = VecMonitor(CardVecEnv(CLASSIC, 2, reveal=True), info_keywords=("illegal_action", "outcome"))
    envs.set_options({"cards": "10 10 10 9"}), envs.reset()
    episode = envs.step(np.array([STAND, STAND]))[3][1]["episode"]
    assert (episode["illegal_action"], episode["outcome"]) == (False, "win")


def test_a_time_limit_is_never_lost():
    limited = gym.make(CLASSIC, max_episode_steps=1)
    envs = CardVecEnv(limited, 2)
    envs.set_options(LOW_HAND), envs.reset()
    assert envs.step(np.array([HIT, HIT]))[2].all()
    scores = [
        twentyone.evaluate(lambda observation: int(observation[0] < 17), env, simulate=300)
        for env in (limited, envs, gym.make_vec(CLASSIC, 2, max_episode_steps=1), CLASSIC)
    ]
    assert scores[0].value == scores[1].value == scores[2].value != scores[3].value


def test_opponents_that_are_not_compiled_take_the_same_keywords():
    envs = gym.make_vec(MATCH, 2, opponents=lambda seen: 0, max_episode_steps=1, render_mode="ansi_list")
    envs.reset(seed=0)
    assert isinstance(envs, SyncVectorEnv)
    assert envs.step([STAND, STAND])[3].all()
    assert [len(frames) for frames in envs.render()] == [2, 2]


@pytest.mark.parametrize("independent", [False, True])
def test_independent_seeds_share_no_cards(independent):
    def histories(seed):
        envs = gym.make_vec(CLASSIC, 200, independent_seeds=independent)
        native = CardVecEnv(CLASSIC, 200, independent_seeds=independent)
        native.seed(seed)
        deals = [np.stack(envs.reset(seed=one)[0], axis=1) for one in (seed, *[None] * 7)]
        assert all((native.reset() == deal).all() for deal in deals)
        return set(map(tuple, np.hstack(deals).tolist()))

    assert len(histories(0) & histories(1)) == (0 if independent else 199)


@pytest.mark.parametrize("make", [gym.make_vec, CardVecEnv])
def test_a_reset_copies_no_tables(make):
    envs, size = make(SHOE, 4000), gym.make(SHOE).unwrapped.tables.nbytes * 4000
    envs.reset()  # which compiles
    seeding = {"seed": 0}
    if make is CardVecEnv:
        envs.seed(seeding.pop("seed"))
    tracemalloc.start()
    envs.reset(**seeding)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 2
