"""The engines that sample `P`, compiled and in JAX, against dealt cards."""

import copy
import pickle

import gymnasium as gym
import jax
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, HIT, SHOE, SPLIT, STAND, TWENTY_ONE, Z, run_script, slow
from scipy.sparse import coo_matrix

import twentyone
from twentyone import CardVecEnv, InputError
from twentyone.envs.common.alias_method import alias_tables_of
from twentyone.solvers.dynamics import dynamics_of

GAMES = [
    (BLACKJACK, {}),
    (BLACKJACK, {"peek": True, "natural_pays": 1.2}),
    (CLASSIC, {}),
    (TWENTY_ONE, {"decks": None, "players": 3, "reward": "share"}),
]
NUM_ENVS, STEPS = 4096, 60


def rows(observations):
    return np.stack(observations, axis=1) if isinstance(observations, tuple) else np.asarray(observations)


def random_actions(env_id):
    return np.random.default_rng(0).integers(6 if env_id == BLACKJACK else 2, size=(STEPS, NUM_ENVS))


def transitions(game, observations, actions, rewards, done, illegal, masks):
    """A row for each step: what was seen and done, and all that came of it. Each deal has a row too."""
    states = np.array([game.all_states().numbers(rows(seen)) for seen in observations])
    done = np.array(done)
    assert (np.array(masks) == [game.masks(rows(seen)) for seen in observations[1:]]).all()
    outcomes = np.where(done, -1000 - np.round(np.array(rewards) * 60), states[1:]) * 2 + illegal
    deals = np.column_stack([np.full(done.sum(), -1), states[1:][done]])
    return np.vstack([np.column_stack([(states[:-1] * 6 + actions).ravel(), outcomes.ravel()]), deals]).astype(int)


def through_gymnasium(env_id, options, engine):
    envs, actions = (
        gym.make_vec(env_id, NUM_ENVS, autoreset_mode="SameStep", engine=engine, **options),
        random_actions(env_id),
    )
    first = envs.reset(seed=0)[0]
    observations, rewards, done, _, infos = zip(*map(envs.step, actions), strict=True)
    illegal = np.array([info["illegal_action"] | info["final_info"]["illegal_action"] for info in infos])
    masks = [info["action_mask"] for info in infos]
    return transitions(envs.game, [first, *observations], actions, rewards, done, illegal, masks)


def through_jax(env_id, options):
    (env, params), actions = twentyone.envs.functional.make(env_id, **options), random_actions(env_id)

    def step(states, inputs):
        key, actions = inputs
        seen, states, *rest = jax.vmap(env.step, (0, 0, 0, None))(
            jax.random.split(key, NUM_ENVS), states, actions, params
        )
        return states, (seen, *rest)

    first, states = jax.vmap(env.reset, (0, None))(jax.vmap(jax.random.PRNGKey)(np.arange(NUM_ENVS)), params)
    inputs = jax.random.split(jax.random.key(0), STEPS), actions
    seen, rewards, done, info = jax.jit(lambda: jax.lax.scan(step, states, inputs)[1])()
    assert env.observation_space(params).contains(seen)
    illegal, masks = np.asarray(info["illegal_action"]), info["action_mask"]
    return transitions(env.game, [first, *np.asarray(seen)], actions, rewards, done, illegal, masks)


def chi_square(one, other):
    """In standard errors: how far two samples are from having the same outcomes, given the state and the action."""
    both, sample = np.vstack([one, other]), np.repeat([0, 1], [len(one), len(other)])
    cells, cell = np.unique(both[:, 0] * 10**7 + both[:, 1] + 10**6, return_inverse=True)
    counts = coo_matrix((np.ones(len(both)), (cell, sample))).toarray()
    kept = counts.sum(axis=1) >= 10
    counts, given = counts[kept], np.unique(cells[kept] // 10**7, return_inverse=True)[1]
    totals = np.column_stack([np.bincount(given, column) for column in counts.T])
    expected = counts.sum(axis=1, keepdims=True) * (totals / totals.sum(axis=1, keepdims=True))[given]
    freedom = len(counts) - len(totals)
    assert freedom > 300
    return (((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum() - freedom) / (2 * freedom) ** 0.5


@pytest.mark.parametrize(("env_id", "options"), [slow(*GAMES[0]), GAMES[1], slow(*GAMES[2]), GAMES[3]])
def test_both_have_the_distribution_of_dealt_cards(env_id, options):
    dealt = through_gymnasium(env_id, options, "cards")
    assert abs(chi_square(dealt, through_gymnasium(env_id, options, "model"))) < Z
    assert abs(chi_square(dealt, through_jax(env_id, options))) < Z


def test_the_chi_square_test_notices_another_rule():
    dealt = through_gymnasium(TWENTY_ONE, {"decks": None, "players": 3}, "cards")
    assert (
        chi_square(
            dealt, through_gymnasium(TWENTY_ONE, {"decks": None, "players": 3, "opponents": "stick-15"}, "model")
        )
        > Z
    )


def test_the_alias_tables_hold_the_chances_of_p():
    model = gym.make(BLACKJACK).unwrapped
    tables = alias_tables_of(dynamics_of(model.game, None))
    for pair in np.random.default_rng(0).integers(6 * tables.end, size=300).tolist():
        first, count = tables.spans[pair].tolist()
        columns, held = tables.columns[first : first + count], np.zeros(len(tables.payouts))
        np.add.at(held, columns["own"], columns["threshold"] / 2**32 / count)
        np.add.at(held, columns["alias"], (1 - columns["threshold"] / 2**32) / count)
        for chance, state, reward, ends in model.P[pair // 6][pair % 6]:
            outcome = tables.end + tables.payouts[tables.end :].tolist().index(reward) if ends else state
            assert held[outcome] == pytest.approx(chance, abs=1e-9)


def shape_of(thing):
    if isinstance(thing, dict):
        return {key: shape_of(part) for key, part in thing.items()}
    return [*map(shape_of, thing)] if isinstance(thing, tuple) else (type(thing), thing.dtype, thing.shape)


@pytest.mark.parametrize("env_id", [BLACKJACK, CLASSIC])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("limit", [None, 2])
def test_the_autoreset_modes(env_id, mode, limit):
    ours, cards = (
        gym.make_vec(env_id, 64, autoreset_mode=mode, max_episode_steps=limit, engine=one) for one in ("model", "cards")
    )
    assert (ours.observation_space, ours.action_space, ours.metadata) == (
        cards.observation_space,
        cards.action_space,
        cards.metadata,
    )
    assert shape_of(ours.reset(seed=0)) == shape_of(cards.reset(seed=0))
    first = ours.step(np.full(64, HIT))
    assert shape_of(first) == shape_of(cards.step(np.full(64, HIT)))
    ended = first[2]
    assert 0 < ended.sum() < 64
    assert (rows(first[0])[ended].any(axis=1) == (mode == "SameStep")).all()
    if mode == "Disabled":
        with pytest.raises(gym.error.ResetNeeded):
            ours.step(np.full(64, HIT))
        seen = rows(ours.reset(options={"reset_mask": ended})[0])
        assert (seen[~ended] == rows(first[0])[~ended]).all() and seen[ended].any(axis=1).all()
    seen, rewards, terminated, truncated, info = ours.step(np.full(64, HIT))
    assert (truncated == (~ended & (limit == 2))).all()
    if mode == "NextStep":
        assert not (rewards[ended].any() or terminated[ended].any() or info["illegal_action"][ended].any())
        assert rows(seen)[ended].any(axis=1).all()


def test_seeds_copies_and_attributes():
    envs, one = (gym.make_vec(CLASSIC, count, engine="model", sab=False) for count in (500, 1))
    envs.reset(seed=5), one.reset(seed=7)
    copies = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    for _ in range(20):
        seen = rows(envs.step([HIT] * 500)[0])
        assert all((rows(other.step([HIT] * 500)[0]) == seen).all() for other in copies)
        assert (rows(one.step([HIT])[0]) == seen[2]).all()
    assert (envs.envs[0].state_observations[list(envs.get_attr("state"))] == seen).all()
    envs.set_attr("natural", True), envs.reset()
    assert envs.step([STAND] * 500)[1].max() == 1.5


def test_stable_baselines3s_kind():
    envs = CardVecEnv(BLACKJACK, 32, engine="model", illegal="raise")
    envs.seed(0)
    assert (envs.vector.game.masks(envs.reset()) == envs.env_method("action_masks")).all()
    _, _, dones, infos = envs.step(np.full(32, STAND))
    assert ["terminal_observation" in info for info in infos] == dones.tolist()
    with pytest.raises(InputError, match="not legal"):
        envs.step(np.full(32, SPLIT))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: gym.make_vec(BLACKJACK, 2, engine="model", reveal=True), "no cards"),
        (lambda: gym.make_vec(BLACKJACK, 2, engine="model", render_mode="ansi"), "no cards"),
        (lambda: gym.make_vec(BLACKJACK, 2, engine="model").render(), "no cards"),
        (lambda: gym.make_vec(BLACKJACK, 2, engine="model").reset(options={"cards": "A"}), "no cards"),
        (lambda: gym.make_vec(CLASSIC, 2, engine="model").get_attr("dealer"), "no cards"),
        (lambda: gym.make_vec(BLACKJACK, 2, engine="model", decks=6), "no transition model"),
        (lambda: CardVecEnv(SHOE, 2, engine="model"), "no transition model"),
        (lambda: twentyone.envs.functional.make(TWENTY_ONE), "no transition model"),
        (lambda: gym.make_vec(BLACKJACK, 2, engine="modle"), "did you mean 'model'"),
    ],
)
def test_what_it_cannot_do_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_an_action_outside_the_space_changes_nothing():
    envs = gym.make_vec(CLASSIC, 2, engine="model")
    envs.reset(seed=0)
    before = envs.get_attr("state")
    with pytest.raises(InputError, match="action 2"):
        envs.step([0, 2])
    assert envs.get_attr("state") == before


def test_the_script_that_trains_inside_jit():
    printed = run_script("training/train_jax.py", "classic", "--steps", "3e6")
    assert float(printed.partition("Regret from the optimum")[2].split()[0]) < 0.005
