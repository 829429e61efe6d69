import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import BLACKJACK, CLASSIC, HIT, IDS, MATCH, SHOE, SPLIT, STAND, TWENTY_ONE

from twentyone import InputError

VARIANTS = [
    *((env_id, {}) for env_id in IDS),
    (BLACKJACK, {"preset": "vegas"}),
    (BLACKJACK, {"decks": 1, "max_hands": 3, "wager_steps": 2, "double_after_split": False}),
    (TWENTY_ONE, {"players": 4, "dealer_upcard": True, "opponents": "random"}),
    (SHOE, {"players": 3, "seat": 1, "decks": 1, "others": "random"}),
]


@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checker_has_no_warning(env_id):
    env = gym.make(env_id).unwrapped
    env.metadata["render_fps"] = 1000
    with warnings.catch_warnings(action="error"):
        check_env(env)
    assert gym.envs.registration.EnvSpec.from_json(env.spec.to_json()).id == env_id


@pytest.mark.parametrize(("env_id", "options"), VARIANTS)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_single_and_vector_play_the_same_game(env_id, options, mode, budget):
    ours = gym.make_vec(env_id, 7, autoreset_mode=mode, reveal=True, **options)
    plain = gym.make_vec(env_id, 7, "sync", {"autoreset_mode": mode}, **options)
    assert (ours.observation_space, ours.action_space) == (plain.observation_space, plain.action_space)
    assert data_equivalence(ours.reset(seed=5), plain.reset(seed=5))
    ours.action_space.seed(0)
    for _ in range(budget(500)):
        actions = ours.action_space.sample()
        (*got, info), (*wanted, plain_info) = ours.step(actions), plain.step(actions)
        assert data_equivalence(tuple(got), tuple(wanted))
        assert (info["action_mask"] == plain_info["action_mask"]).all()
        for index in np.flatnonzero(got[2]):
            ends = [one["final_info"] if mode == "SameStep" else one for one in (info, plain_info)]
            assert all(ends[0][key][index] == ends[1][key][index] for key in ("hands", "outcome", "illegal_action"))
            if mode == "SameStep":
                assert np.array_equal(info["final_obs"][index], plain_info["final_obs"][index])


@pytest.mark.parametrize(("env_id", "options"), [one for one in VARIANTS if one[0] != CLASSIC])
def test_masks_follow_from_observations_that_are_in_the_space_and_the_list(env_id, options):
    envs, rng = gym.make_vec(env_id, 3000, autoreset_mode="SameStep", **options), np.random.default_rng(0)
    game = envs.unwrapped.game
    states = game.states() or game.states(frozenset(game.score_fields))
    observations, info = envs.reset(seed=0)
    for _ in range(120):
        assert observations in envs.observation_space
        assert (game.masks(observations) == info["action_mask"]).all()
        assert (states.numbers(observations) >= 0).all()
        eagerness = rng.random(info["action_mask"].shape) * (1 + 9 * (np.arange(len(game.actions)) == SPLIT))
        observations, _, _, _, info = envs.step((eagerness * info["action_mask"]).argmax(axis=1))
        assert info.get("final_obs", observations) in envs.observation_space


@pytest.mark.parametrize(("env_id", "options"), VARIANTS)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_in_mid_round_plays_on_alike(env_id, options, clone):
    def trace(env):
        steps = []
        for action in [1, 0, 0, 1, 1, 0] * 10:
            steps.append((*env.step(action), env.render()))
            if steps[-1][2]:
                env.reset(options={"cards": "9"})
        return tuple(steps)

    env = gym.make(env_id, render_mode="ansi", **options)
    env.reset(seed=1), env.render()
    assert data_equivalence(trace(clone(env)), trace(env))
    envs = gym.make_vec(env_id, 3, **options)
    envs.reset(seed=1)
    assert data_equivalence(clone(envs).step([1, 0, 1]), envs.step([1, 0, 1]))


@pytest.mark.parametrize("env_id", [BLACKJACK, TWENTY_ONE, SHOE])
def test_a_seeded_reset_resets_the_shoe(env_id):
    env = gym.make(env_id, decks=1)
    first = env.reset(seed=3), env.step(0), env.reset(), env.step(0)
    env.reset(options={"cards": "A A A A 2 3 4 5"})
    assert data_equivalence((env.reset(seed=3), env.step(0), env.reset(), env.step(0)), first)


def test_an_illegal_move_plays_as_action_0_or_raises():
    env = gym.make(BLACKJACK)
    env.reset(options={"cards": "10 6 9 10 2"})
    _, reward, done, _, info = env.step(SPLIT)
    assert (reward, type(reward), done, info["illegal_action"], info["action_mask"].dtype) == (
        1,
        float,
        True,
        True,
        np.int8,
    )
    strict, many = gym.make(BLACKJACK, illegal="raise"), gym.make_vec(BLACKJACK, 2, illegal="raise")
    for env, action in ((strict, SPLIT), (many, [STAND, SPLIT])):
        env.reset(options={"cards": "10 6 9"})
        with pytest.raises(InputError, match=r"split .* not legal"):
            env.step(action)


@pytest.mark.parametrize("action", [-1, 6, 1.5, "1", None, [1, 0]])
def test_an_action_outside_the_space_always_raises(action):
    env, envs = gym.make(BLACKJACK), gym.make_vec(BLACKJACK, 1)
    env.reset(seed=0), envs.reset(seed=0)
    with pytest.raises(InputError, match="whole number"):
        env.step(action)
    with pytest.raises(InputError, match="whole number"):
        envs.step([action])


def test_a_step_before_the_start_or_after_the_end_raises():
    env = gym.make(BLACKJACK)
    with pytest.raises(gym.error.ResetNeeded, match="not begun"):
        env.step(0)
    env.reset(options={"cards": "10 6 9"}), env.step(0)
    with pytest.raises(gym.error.ResetNeeded, match="is over"):
        env.step(0)


@pytest.mark.parametrize(
    ("env_id", "options", "start", "seen"),
    [
        (
            BLACKJACK,
            {},
            {"hand": ["A", "2"], "upcard": "2"},
            {"total": 13, "dealer_upcard": 2, "usable_ace": 1},
        ),
        (
            BLACKJACK,
            {"peek": True},
            {"hand": "2 3 A", "upcard": "A"},
            {"total": 16, "two_cards": 0, "forced": 0},
        ),
        (BLACKJACK, {"preset": "vegas"}, {"hand": [10, 6], "upcard": 10}, {"total": 16, "forced": 0}),
        (CLASSIC, {}, {"hand": "K 2 4", "upcard": "9"}, {"total": 16, "dealer_upcard": 9}),
        (TWENTY_ONE, {"seat": 2, "players": 3}, {"hand": "2 3 4 5"}, {"total": 14, "cards": 4, "forced": 0}),
        (
            MATCH,
            {"seat": 0, "dealer_upcard": True},
            {"hand": "9 7", "upcard": "A"},
            {"dealer_upcard": 1, "forced": 0},
        ),
    ],
)
def test_start_states(env_id, options, start, seen):
    env = gym.make(env_id, **options)
    for seed in range(40):
        assert env.unwrapped.decode(env.reset(seed=seed, options=start)[0]).items() >= seen.items()


def test_stacked_cards_follow_a_start_state_and_leave_the_pack():
    env = gym.make(BLACKJACK, decks=1)
    for seed in range(50):
        env.reset(seed=seed, options={"hand": "A A A", "upcard": "5", "cards": "A"})
        assert env.step(HIT)[0][0] == 14
        assert "A" not in env.step(STAND)[4]["dealer"]


@pytest.mark.parametrize("tens", [4, 5, 16, 17])
@pytest.mark.parametrize("rank", ["10", "K"])
def test_a_composition_deals_the_tens_that_it_has(tens, rank):
    env = gym.make(BLACKJACK, composition=[4] * 9 + [tens])
    env.reset(seed=0, options={"hand": [rank, rank], "upcard": "6", "cards": [rank] * (tens - 2)})
    info = env.step(STAND)[4]
    assert (info["hands"], info["dealer"]) == ([[rank, rank]], ["6", rank, rank])
    with pytest.raises(InputError, match=f"{tens + 1} cards of value 10"):
        env.reset(options={"cards": ["Q"] + [rank] * tens})


@pytest.mark.parametrize(
    ("env_id", "options", "start", "message"),
    [
        (BLACKJACK, {"decks": 1}, {"cards": "A A A A A"}, "5 cards of rank A"),
        (TWENTY_ONE, {}, {"cards": "A A A A A"}, "5 cards of rank A"),
        (BLACKJACK, {}, {"cards": ["Z"]}, "'Z' is not a card"),
        (BLACKJACK, {}, {"card": ["A"]}, "did you mean 'cards'"),
        (BLACKJACK, {}, {"cards": ["2"] * 105}, "at most 104"),
        (BLACKJACK, {}, {"hand": "K K K", "upcard": "2"}, "bust"),
        (BLACKJACK, {}, {"hand": "A K 5", "upcard": "2"}, "never has a decision"),
        (BLACKJACK, {}, {"upcard": "2"}, "needs a 'hand'"),
        (TWENTY_ONE, {}, {"hand": "2 3"}, "fixed seat"),
        (TWENTY_ONE, {"seat": 0}, {"hand": "2 3", "upcard": "4"}, "dealer_upcard=True"),
        (SHOE, {}, {"hand": "2 3"}, "starts with a bet"),
    ],
)
def test_impossible_starts(env_id, options, start, message):
    with pytest.raises(InputError, match=message):
        gym.make(env_id, **options).reset(options=start)


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (BLACKJACK, {"decks": 9}, "decks must be a whole number from 1 to 8"),
        (BLACKJACK, {"decks": True}, "decks"),
        (BLACKJACK, {"deck": 1}, "did you mean 'decks'"),
        (BLACKJACK, {"preset": "vegs"}, "did you mean 'vegas'"),
        (BLACKJACK, {"peek": "false"}, "true or false"),
        (BLACKJACK, {"max_hands": 5}, "max_hands"),
        (BLACKJACK, {"surrender": "sometimes"}, "not_vs_ace"),
        (BLACKJACK, {"surrender": "late"}, "peek=True"),
        (BLACKJACK, {"natural_pays": float("nan")}, "natural_pays"),
        (BLACKJACK, {"decks": 1, "composition": [4] * 10}, "not both"),
        (BLACKJACK, {"composition": [1] * 10}, "could run out"),
        (BLACKJACK, {"illegal": "ignore"}, "illegal"),
        (TWENTY_ONE, {"players": 6}, "from 2 to 5"),
        (TWENTY_ONE, {"seat": 2}, "players=2"),
        (TWENTY_ONE, {"decks": 2}, "decks must be 1"),
        (TWENTY_ONE, {"players": 4, "opponents": ["dealer"] * 2}, "3 for the other seats"),
        (MATCH, {"rounds": 0}, "rounds"),
        (SHOE, {"decks": None}, "whole packs"),
        (SHOE, {"penetration": 75}, "penetration"),
        (SHOE, {"bets": (2, 1)}, "must rise"),
        (SHOE, {"bets": (-1, 1)}, "bets"),
        (SHOE, {"players": 8}, "players"),
        (SHOE, {"observe": "hilo"}, "did you mean 'hi-lo'"),
    ],
)
def test_bad_options(env_id, options, message):
    with pytest.raises(InputError, match=message):
        gym.make(env_id, **options)


def test_too_many_sub_environments_are_refused():
    with pytest.raises(InputError, match="1,048,576"):
        gym.make_vec(BLACKJACK, 10**9)


def test_an_opponent_that_reads_the_tally_takes_the_slow_path_to_the_same_game():
    rounds_seen = set()

    def opponent(observation):
        rounds_seen.add(int(observation[-4]))
        return int(observation[0] < 17)

    fast, slow = (gym.make(MATCH, players=3, opponents=one) for one in ("stick-17", opponent))
    rounds_seen.clear()  # of what it was asked while its form was found
    for seed in range(15):
        assert data_equivalence(fast.reset(seed=seed), slow.reset(seed=seed))
        done, rng = False, np.random.default_rng(seed)
        while not done:
            step = fast.step(action := int(rng.integers(2)))
            assert data_equivalence(step, slow.step(action))
            done = step[2]
    assert rounds_seen == set(range(10))
    assert gym.make_vec(MATCH, 2, opponents=opponent).reset(seed=0)[0].shape == (2, 10)


@pytest.mark.parametrize(("env_id", "options"), VARIANTS)
def test_every_info_has_the_same_keys_and_shapes_and_the_values_of_release_1(env_id, options):
    env, old = gym.make(env_id, **options), gym.make(env_id, legacy_info=True, **options)
    shapes = {key: np.shape(np.asarray(value)) for key, value in env.reset(seed=0)[1].items()}
    assert list(old.reset(seed=0)[1]) == ["action_mask"]
    for action in np.random.default_rng(0).integers(env.action_space.n, size=100):
        (_, _, done, _, info), old_info = env.step(action), old.step(action)[4]
        assert {key: np.asarray(value).shape for key, value in info.items()} == shapes
        del info["action_mask"], old_info["action_mask"]
        assert {key: info.pop(key) for key in old_info} == old_info
        assert not any(info.values())
        if done:
            env.reset(), old.reset()


def test_torchrls_keyword_is_refused_as_python_would():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gym.make(BLACKJACK, frameskip=1)
