import csv
import warnings

import gymnasium as gym
import pytest
from helpers import BLACKJACK, CLASSIC, IDS, TWENTY_ONE, slow
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

import twentyone
from twentyone.training.callbacks import RegretCallback


def make_strict():
    return gym.make(f"twentyone:{BLACKJACK}", illegal="raise")


@pytest.mark.parametrize("env_id", IDS)
def test_sb3s_checker_warns_only_of_the_classic_tuple(env_id):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gym.make(env_id))
    assert ["Tuple" in str(warning.message) for warning in caught] == [True] * (env_id == CLASSIC)


@pytest.mark.parametrize("env_id", [BLACKJACK, slow(TWENTY_ONE)])
@pytest.mark.parametrize(("algorithm", "settings"), [(PPO, {"n_steps": 64}), (DQN, {"buffer_size": 500}), (A2C, {})])
def test_plain_algorithms_need_no_wrapper_and_their_zips_are_policies(env_id, algorithm, settings, tmp_path):
    model = algorithm("MlpPolicy", gym.make(env_id), seed=0, **settings).learn(128)
    model.save(tmp_path / "model.zip")
    assert twentyone.evaluate(tmp_path / "model.zip", env_id).value == twentyone.evaluate(model, env_id).value


@pytest.mark.parametrize("kind", [slow(DummyVecEnv), slow(SubprocVecEnv), None])
def test_maskable_ppo_gets_its_masks(kind):
    envs = kind([make_strict] * 2) if kind else VecMonitor(twentyone.CardVecEnv(make_strict(), 2))
    callback = RegretCallback(BLACKJACK, every=100)
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, seed=0).learn(256, callback)
    envs.close()
    result = twentyone.evaluate(model)
    assert result.illegal_moves == 0
    assert [point["steps"] for point in callback.curve] == [100, 200, 256]
    assert callback.curve[-1]["regret"] == result.regret


def test_the_callback_takes_rules():
    assert RegretCallback(BLACKJACK, rules={"decks": 6}).scored_on.game.decks == 6


def test_the_classic_vec_env_is_multidiscrete():
    envs = twentyone.CardVecEnv(CLASSIC, 4)
    assert envs.observation_space.nvec.tolist() == [32, 11, 2]
    assert envs.reset().shape == (4, 3)


@pytest.mark.slow
def test_a_model_from_flattened_blackjack_v1_plays_both_games(tmp_path):
    peer = gym.wrappers.FlattenObservation(gym.make("Blackjack-v1"))
    model = PPO("MlpPolicy", peer, n_steps=64, seed=1).learn(128)
    model.save(tmp_path / "v1.zip")

    def by_hand(state):
        return int(model.predict(peer.observation(state), deterministic=True)[0])

    for env_id in (CLASSIC, BLACKJACK):
        assert twentyone.evaluate(tmp_path / "v1.zip", env_id).value == twentyone.evaluate(by_hand, env_id).value
    with pytest.raises(twentyone.InputError, match="not for twenty-one"):
        twentyone.evaluate(model, TWENTY_ONE)


def test_regret_callback_keeps_its_pace_and_logs_every_point_of_every_learn(tmp_path):
    model = PPO("MlpPolicy", twentyone.CardVecEnv(CLASSIC, 64), n_steps=4, batch_size=256, n_epochs=1, seed=0)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    callback = RegretCallback(CLASSIC, every=100)
    model.learn(512, callback).learn(512, callback).learn(256, callback, reset_num_timesteps=False)
    assert [point["steps"] for point in callback.curve] == [128, 256, 320, 448, 512] * 2 + [640, 704, 768]
    rows = csv.DictReader((tmp_path / "progress.csv").read_text().splitlines())
    logged = [
        (int(row["time/total_timesteps"]), float(row["twentyone/regret"])) for row in rows if row["twentyone/regret"]
    ]
    points = [(point["steps"], point["regret"]) for point in callback.curve]
    assert set(points) <= set(logged)
    assert points[-1] == logged[-1]


def test_runs_of_neighbouring_seeds_get_unrelated_cards(tmp_path, monkeypatch):
    seeds, reset = [], twentyone.CardVecEnv.reset
    monkeypatch.setattr(twentyone.CardVecEnv, "reset", lambda envs: seeds.extend(envs._seeds) or reset(envs))
    for seed in (0, 1, 2**32):
        twentyone.train("classic", "a2c", seed=seed, steps=64, num_envs=64, n_steps=1, out=tmp_path / str(seed))
    assert len(set(seeds)) == 3 * 64


def test_num_envs_is_saved_as_tables_which_is_its_alias(cli, tmp_path):
    sweep = "sweep classic --algo a2c --steps 64 --set n_steps=1 --seeds 1 --jobs 1 --out s --json --set"
    name = "a2c_n_steps=1_steps=64_tables=64_seed=0"
    assert cli(f"{sweep} num_envs=64").json["trained"] == cli(f"{sweep} tables=64").json["skipped"] == [name]
    settings = twentyone.Run(tmp_path / "s" / name).config.settings
    assert settings["tables"] == 64 and "num_envs" not in settings
    for key in ("num_envs", "tables"):
        (tmp_path / "run.toml").write_text(f"{key} = 64")
        assert cli(f"train --resume --out s/{name} --config run.toml").status == 0
        assert cli(f"train --resume --out s/{name} --set {key}=32").is_error("cannot resume with 32")
    for command in ("train", "sweep"):
        assert cli(f"{command} classic --algo a2c --set num_envs=8 --set tables=8").is_error("only one")


@pytest.mark.parametrize(
    ("algo", "settings", "word"),
    [
        *((algo, "learning_rate=1e30", "diverged") for algo in ("ppo", "maskable-ppo", "a2c")),
        ("dqn", "learning_rate=1e30 learning_starts=0 batch_size=8", "diverged"),
        ("ppo", "reward_scale=1e38", "diverged"),
        ("ppo", "learning_rate=3e38", "diverged"),
        ("a2c", "ent_coef=1e300", "ent_coef"),
        ("ppo", "learning_rate=0", "learning_rate"),
        ("a2c", "reward_scale=0", "reward_scale"),
        ("dqn", "learning_starts=500", "learning_starts"),
        ("ppo", "batch_size=1", "batch_size"),
        ("ppo", "num_envs=1 n_steps=1", "n_steps"),
        ("maskable-ppo", "num_envs=1 n_steps=65 batch_size=64", "last batch of one"),
        ("ppo", "num_envs=65536 n_steps=100000000", "memory"),
    ],
)
def test_a_setting_that_cannot_learn_is_one_line(algo, settings, word, tmp_path):
    settings = {"num_envs": 8} | {key: float(value) for key, value in (one.split("=") for one in settings.split())}
    with warnings.catch_warnings(action="error"), pytest.raises(twentyone.InputError, match=word) as error:
        twentyone.train("classic", algo, steps=500, out=tmp_path / "run", **settings)
    assert "\n" not in str(error.value)
