"""Runs of the book's own learners, and the action values of any tabular run."""

import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, DATA, DOUBLE, HIT, SHOE, STAND, TWENTY_ONE, stop_at

import twentyone
from twentyone import InputError

ALGORITHMS = ["mc", "sarsa", "expected-sarsa", "q-learning", "double-q"]


@pytest.mark.parametrize("seed", range(3))
def test_a_small_step_size_learns_the_classic_game_and_a_large_one_does_not(seed, tmp_path):
    def regret(alpha):
        run = twentyone.train(CLASSIC, textbook=True, alpha=alpha, steps=2e6, seed=seed, out=tmp_path / str(alpha))
        return run.result["regret"]

    assert regret(0.002) < 0.005
    assert regret(0.5) > 0.02


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_every_textbook_learner_learns_and_resumes_exactly(algo, tmp_path):
    whole = twentyone.train(CLASSIC, algo, textbook=True, steps=3e6, out=tmp_path / "whole")
    assert whole.result["regret"] < 0.004  # stick-17 has 0.033
    with pytest.raises(KeyboardInterrupt):
        twentyone.train(CLASSIC, algo, textbook=True, steps=3e6, out=tmp_path / "broken", watcher=stop_at(0.33))
    assert np.array_equal(twentyone.resume(tmp_path / "broken").q_values, whole.q_values)


def test_alpha_and_gamma_reach_the_learner(tmp_path):
    q = twentyone.train(CLASSIC, textbook=True, alpha=1, gamma=0, steps=1e5, out=tmp_path).q_values
    assert set(q.ravel()) == {-1, 0, 1}, "each value is its last reward"
    assert set(q[:, HIT]) == {-1, 0}


@pytest.mark.parametrize("textbook", [True, False])
def test_q_values_go_by_the_states_of_p(textbook, tmp_path):
    env = gym.make(CLASSIC).unwrapped
    run = twentyone.train(CLASSIC, textbook=textbook, steps=3e6, out=tmp_path)
    assert run.q_values.shape == (len(env.P), 2)
    assert np.array_equal(run.state_observations, env.state_observations)
    for upcard in (6, 10):
        state = env.state_of((20, upcard, 0))
        exact = sum(chance * reward for chance, _, reward, _ in env.P[state][STAND])
        assert run.q_values[state, STAND] == pytest.approx(exact, abs=0.03)
    assert run.q_values[env.states[-1]].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("game", "arguments"),
    [
        (CLASSIC, {"textbook": True}),
        (CLASSIC, {"algo": "double-q"}),
        (BLACKJACK, {"textbook": True}),
        (BLACKJACK, {"rules": {"decks": 2, "max_hands": 1}}),
        (TWENTY_ONE, {"rules": {"decks": None, "players": 3, "seat": 1}}),
        (TWENTY_ONE, {"rules": {}}),
    ],
)
def test_q_values_score_as_the_run_does_and_outlive_its_checkpoints(game, arguments, tmp_path):
    run = twentyone.train(game, steps=50_000, out=tmp_path, **arguments)
    shutil.rmtree(tmp_path / "checkpoints")
    q = twentyone.resume(tmp_path).q_values
    assert twentyone.evaluate(q, game, **arguments.get("rules", {})).value == pytest.approx(run.result["value"])


def test_an_illegal_action_has_no_value(tmp_path):
    env = gym.make(BLACKJACK, max_hands=1).unwrapped
    q = twentyone.train(BLACKJACK, textbook=True, steps=1000, rules={"max_hands": 1}, out=tmp_path).q_values
    two_cards, _ = env.reset(options={"hand": "2 3", "upcard": "6"})
    three_cards, _ = env.reset(options={"hand": "2 3 4", "upcard": "6"})
    assert np.isfinite(q[env.state_of(two_cards), DOUBLE])
    assert q[env.state_of(three_cards), DOUBLE] == -np.inf


def test_the_shoe_has_rows_for_its_bets_and_its_play(tmp_path):
    run = twentyone.train(SHOE, steps=200_000, rules={"max_hands": 1}, indices=False, out=tmp_path)
    env = gym.make(SHOE, max_hands=1).unwrapped
    policy, rows = twentyone.as_policy(run, env), run.state_observations
    observation, done = env.reset(seed=0)[0], False
    while not done:
        (values,) = run.q_values[((rows == observation) | (rows == -1)).all(axis=1)]
        assert values.argmax() == policy.act(observation)
        observation, _, done, _, _ = env.step(values.argmax())


def test_a_run_without_q_values_says_why(tmp_path):
    def q_values_of(folder):
        return twentyone.resume(folder).q_values

    with pytest.raises(InputError, match=r"release 1\.0\.0 did not write"):
        q_values_of(DATA / "formats" / "run-1")
    run = twentyone.train(CLASSIC, "ppo", steps=1000, num_envs=256, out=tmp_path / "ppo")
    with pytest.raises(InputError, match="ppo left no table"):
        q_values_of(run)
    run = twentyone.train(CLASSIC, steps=1000, out=tmp_path / "damaged")
    np.savez(run.path / "q_values.npz", values=np.zeros(3))
    with pytest.raises(InputError, match="damaged"):
        q_values_of(run)
    (run.path / "result.json").unlink()
    with pytest.raises(InputError, match="finish it"):
        _ = run.q_values


def test_a_textbook_sweep_equals_single_runs_and_sits_beside_a_tuned_one(cli, tmp_path):
    sweep = "sweep classic --algo q-learning --steps 20000 --seeds 1 --jobs 1 --out s --json"
    assert len(cli(f"{sweep} --textbook --set alpha=0.1,1/N").json["trained"]) == 2
    assert len(cli(f"{sweep} --textbook --set alpha=0.1,1/N").json["skipped"]) == 2
    assert [len(cli(line).json["trained"]) for line in (sweep, f"{sweep} --textbook")] == [1, 1]
    swept = twentyone.resume(tmp_path / "s" / "textbook-q-learning_alpha=0.1_steps=20000_seed=0")
    alone = twentyone.train(CLASSIC, textbook=True, alpha=0.1, steps=20_000, out=tmp_path / "alone")
    assert np.array_equal(swept.q_values, alone.q_values)


def test_a_sweep_skips_a_run_of_format_1(tmp_path):
    shutil.copytree(DATA / "formats" / "run-1", tmp_path / "q-learning_steps=100000_seed=0")
    summary = twentyone.sweep(CLASSIC, ["q-learning"], tmp_path, {"steps": [100_000]}, [0])
    assert (len(summary.skipped), summary.trained) == (1, [])


def test_the_flag_and_the_config_file_give_the_same_run(cli, tmp_path):
    (tmp_path / "book.toml").write_text('game = "classic"\ntextbook = true\nalpha = "1/n"\nepsilon = 0.3\n')
    by_file = cli("train --config book.toml --steps 5000 --json").json
    by_flag = cli("train classic --textbook --set alpha=1/N --set epsilon=0.3 --steps 5000 --out b --json").json
    assert by_file["value"] == by_flag["value"]
    saved = json.loads((tmp_path / by_file["run"] / "run.json").read_text())
    assert saved["textbook"] is True
    assert saved["settings"] == {"steps": 5000, "alpha": "1/N", "gamma": 1, "epsilon": 0.3}
    assert cli("train --resume --out b --textbook").status == 0
    assert cli(f"train --resume --out {DATA / 'formats' / 'run-1'} --textbook").is_error("textbook=False")


@pytest.mark.parametrize("command", ["train", "sweep"])
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--algo q-learning --set alpha=0.1", "alpha is a setting of the textbook q-learning"),
        ("--algo sarsa --textbook --set recency=2", "recency is a setting of the tuned sarsa"),
        ("--algo ppo --textbook", "ppo has no textbook form"),
        ("--algo mc-es --textbook", "mc-es has no textbook form"),
        ("--algo mc --textbook --set alhpa=0.1", "did you mean 'alpha'"),
        ("--algo mc --textbook --set alpha=0", "above 0"),
        ("--algo mc --textbook --set alpha=1/2", "'1/N'"),
        ("--algo mc --textbook --set epsilon=2", "from 0 to 1"),
        ("--algo mc --textbook --set gamma=1.5", "from 0 to 1"),
    ],
)
def test_a_setting_that_does_not_belong_is_refused(command, flags, cause, cli, tmp_path):
    assert cli(f"{command} classic {flags}").is_error(cause)
    assert not list(tmp_path.iterdir())
