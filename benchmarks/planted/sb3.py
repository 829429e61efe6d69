"""Stable-Baselines3's DQN, PPO, A2C and MaskablePPO, correct or with one bug planted in them or their environment."""

import io
from collections.abc import Iterator

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecEnvWrapper

import twentyone

from .common import AUTORESET, BUDGETS, DISCOUNT, GAMES, ILLEGAL, PAST_THE_END, STALE, Trained, draw_settings

DQN_BUGS, ACTOR_CRITIC_BUGS = (PAST_THE_END, ILLEGAL, STALE, AUTORESET, DISCOUNT), (PAST_THE_END, AUTORESET)
NUM_ENVS = 32


class NeverDone(VecEnvWrapper):
    """Hides the ends of episodes, so that the learner bootstraps from the next round's first state."""

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards, np.zeros_like(dones), [{} for _ in infos]


class NextStepAutoreset(VecEnvWrapper):
    """Steps as a Gymnasium vector does by default, which SB3 does not expect: it stores the steps that only reset."""

    def __init__(self, venv, game: str) -> None:
        super().__init__(venv)
        env_id, rules = GAMES[game]
        self.stepped = twentyone.CardVecEnv(env_id, NUM_ENVS, rules=rules).vector
        self.stepped._same_step = False

    def reset(self):
        self.stepped.reset(seed=self.venv._seeds[0])
        return self.stepped.begin(np.zeros(NUM_ENVS, bool))

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        (observations, _, _, rewards, dones, _), _ = self.stepped.advance(self.actions)
        return observations, rewards, dones, [{} for _ in dones]


class MaskedWhenActing(DQN):
    """Takes only legal actions, while its target still takes the maximum over them all."""

    def _sample_action(self, *_):
        masks = self.env.action_masks()
        rng = np.random.default_rng([self.seed, self.num_timesteps])
        q = self.q_net(self.policy.obs_to_tensor(self._last_obs)[0]).detach().numpy()
        scores = np.where(rng.random((NUM_ENVS, 1)) < self.exploration_rate, rng.random(masks.shape), q)
        actions = np.where(masks, scores, -np.inf).argmax(axis=1)
        return actions, actions


def make_envs(settings: dict, bug: str | None):
    env_id, rules = GAMES[settings["game"]]
    envs = twentyone.CardVecEnv(env_id, NUM_ENVS, rules=rules, independent_seeds=True, legacy_info=True)
    if bug == AUTORESET:
        return NextStepAutoreset(envs, settings["game"])
    return NeverDone(envs) if bug == PAST_THE_END else envs


def in_stages(model, settings: dict) -> Iterator[Trained]:
    for steps in BUDGETS:
        model.learn(steps - model.num_timesteps, reset_num_timesteps=False)
        model.save(saved := io.BytesIO())
        copy = type(model).load(saved, device="cpu", custom_objects={"buffer_size": 1})
        yield Trained(copy, settings["game"], steps, {"gamma": settings["stated"]}, settings)


def train_dqn(seed: int, bug: str | None) -> Iterator[Trained]:
    settings = draw_settings(
        seed,
        bug,
        learning_rate=(1e-4, 5e-4, 2e-3),
        batch_size=(32, 256),
        target_update_interval=(1_000, 10_000),
        exploration_final_eps=(0.05, 0.2),
        n_steps=(1,) if bug else (1, 1, 3),
    )
    own = {name: value for name, value in settings.items() if name not in ("game", "stated", "masked", "autoreset")}
    if bug == STALE:
        own["target_update_interval"] = 10**12
    algorithm = MaskedWhenActing if bug == ILLEGAL else DQN
    model = algorithm("MlpPolicy", make_envs(settings, bug), buffer_size=200_000, train_freq=2, seed=seed, **own)
    return in_stages(model, settings)


def train_actor_critic(seed: int, bug: str | None) -> Iterator[Trained]:
    settings = draw_settings(
        seed,
        bug,
        algorithm=("PPO", "A2C") if bug else ("PPO", "PPO", "A2C", "MaskablePPO"),
        learning_rate=(3e-4, 1e-3, 3e-3),
        ent_coef=(0.0, 0.01),
    )
    own = {name: settings[name] for name in ("learning_rate", "ent_coef", "gamma")}
    if settings["algorithm"] != "A2C":
        own |= {"n_steps": 50, "batch_size": 400, "n_epochs": 3}
    algorithm = {"PPO": PPO, "A2C": A2C, "MaskablePPO": MaskablePPO}[settings["algorithm"]]
    return in_stages(algorithm("MlpPolicy", make_envs(settings, bug), seed=seed, **own), settings)
