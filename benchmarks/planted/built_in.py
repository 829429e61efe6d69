"""The learners of `twentyone.train`, with their default settings. No bug is planted in them."""

import tempfile
from collections.abc import Iterator

import twentyone
from twentyone.training.settings import TEXTBOOK_LEARNERS

from .common import GAMES, Trained, draw_settings

TABULAR = ("mc", "mc-es", "mc-off-policy", "sarsa", "expected-sarsa", "q-learning", "double-q", "model-based")
DEEP = ("dqn", "ppo", "maskable-ppo", "a2c")


def train(seed: int, bug: None) -> Iterator[Trained]:
    algorithms = (*TABULAR, *DEEP)
    settings = draw_settings(seed, bug, textbook=(False, True)) | {"algo": algorithms[seed % len(algorithms)]}
    env_id, rules = GAMES[settings["game"]]
    textbook = settings["textbook"] and settings["algo"] in TEXTBOOK_LEARNERS
    for steps in (30_000, 10**5, 10**6) if settings["algo"] in DEEP else (10**4, 10**5, 10**6, 10**7):
        with tempfile.TemporaryDirectory() as folder:
            options = {"rules": rules, "steps": steps, "seed": seed, "textbook": textbook, "out": folder}
            yield Trained(twentyone.train(env_id, settings["algo"], **options), settings["game"], steps, {}, settings)
