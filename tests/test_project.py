"""The layers, and what must work with less installed."""

import ast
import random
import re
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import BLACKJACK, LAYERS, ROOT, installed_copy, python, run_script, seed_the_unseeded, slow

import twentyone
from twentyone.games.catalogue import GAMES

SCRIPTS = ["training/train_tabular.py", "training/train_sb3.py", "evaluations/compare_to_rules.py"]


def lint_imports(folder, status):
    program = "import sys; from importlinter.cli import lint_imports; exit(lint_imports(sys.argv[1], no_cache=True))"
    return python("-c", program, ROOT / "pyproject.toml", cwd=folder, status=status, COLUMNS="200").stdout


def test_imports_keep_the_contracts_in_pyproject(tmp_path):
    package = installed_copy(tmp_path)
    assert "6 kept, 0 broken" in lint_imports(tmp_path, status=0)
    assert not {path.stem for path in package.rglob("*.py")} & sys.stdlib_module_names


def test_the_contracts_catch_a_learner_that_reaches_the_solver_by_way_of_another_module(tmp_path):
    world = installed_copy(tmp_path) / "agents" / "common" / "tabular_env.py"
    world.write_text(world.read_text() + "from ..named_policies import built_in\n")
    assert "Learners never reach the solvers BROKEN" in lint_imports(tmp_path, status=1)


def test_only_the_catalogue_tells_the_games_apart():
    games = "|".join(listing.game_type.__name__ for listing in GAMES.values())
    games += "|" + "|".join(listing.env.partition(":")[2] for listing in GAMES.values())
    switch = re.compile(rf"(isinstance\(.*|type\(.*\) is (not )?)\b({games})\b|game\.name (==|!=|in) .?[\"']")
    for layer in LAYERS:
        for path in (ROOT / layer).rglob("*.py"):
            assert not switch.search(path.read_text(encoding="utf-8")), path


def test_what_a_test_leaves_unseeded_is_seeded_for_it():
    def draws(name):
        seed_the_unseeded(name)
        env = gym.make(BLACKJACK)
        deals, actions = [env.reset()[0].tolist() for _ in range(9)], [env.action_space.sample() for _ in range(20)]
        return deals, actions, random.random(), np.random.random(), torch.rand(1).item()  # noqa: NPY002

    assert draws("one") == draws("one")
    assert all(one != other for one, other in zip(draws("one"), draws("other"), strict=True))


@pytest.mark.integration
def test_help_and_editors_see_the_public_surface():
    without_sb3 = "import sys; sys.modules['stable_baselines3'] = None; from twentyone import *; help('twentyone')"
    page = python("-c", without_sb3).stdout
    stub = ast.parse((ROOT / "app" / "__init__.pyi").read_text())
    assert ast.literal_eval(stub.body[-1].value) == sorted(twentyone.__all__)
    assert all(f"{name}(" in page for name in twentyone.__all__ if name != "envs")


@pytest.mark.integration
def test_help_imports_nothing_heavy_and_a_missing_extra_is_one_line(tmp_path):
    loaded = python("-X", "importtime", "-m", "twentyone", "--help").stderr
    assert not [name for name in ("numba", "scipy", "torch", "matplotlib") if f" {name}\n" in loaded]
    without = "import sys; sys.modules.update(dict.fromkeys(['stable_baselines3', 'sb3_contrib', 'torch'])); "
    without += "from twentyone.cli.main import main; main()"
    (line,) = python("-c", without, "train", "blackjack", "--algo", "ppo", cwd=tmp_path, status=2).stderr.splitlines()
    assert 'pip install ".[sb3]"' in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("first", ["import twentyone", "import gymnasium, twentyone"])
@pytest.mark.integration
def test_the_ids_are_registered_in_either_order_of_import(first):
    program = "from importlib.util import find_spec; find_spec('gymnasium'); from gymnasium.envs import registry; "
    program += "print(sum(name.startswith('twentyone/') for name in registry))"
    assert python("-W", "error", "-c", f"{first}; {program}").stdout == "5\n"


@pytest.mark.parametrize("run", [run_script, slow(lambda script, *words: python(ROOT / script, *words).stdout)])
def test_the_scripts(tmp_path, run, monkeypatch):
    tabular, sb3, compare = SCRIPTS
    monkeypatch.chdir(tmp_path)
    assert "regret" in run(tabular, "classic", "--steps", "1e5", "--out", "run")
    assert "regret" in run(sb3, "--steps", "1e4", "--out", "ppo.npz")
    assert (tmp_path / "run" / "curve.png").exists() and (tmp_path / "ppo-curve.png").exists()
    printed = run(compare, "run", "ppo.npz")
    assert re.findall(r"^(\w+) \(one player", printed, re.MULTILINE) == ["classic", "blackjack"]
    assert "-0.056746 (exact)  dealer (the documented rule)" in printed
    assert re.search(r"Stick\w* on .*, where the rule hits, gains [\d.]+ a round|Standing on .* gains", printed)
