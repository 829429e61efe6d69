"""The layers, the cache, and what must work with less installed."""

import ast
import re
import shutil
import sys
from pathlib import Path

import pytest
from helpers import CHARTS, ROOT, python

import twentyone
from twentyone.games.catalogue import GAMES

LAYERS = ["course", "cli", "training", "evaluations", "agents", "solvers", "envs", "games", "core"]
SCRIPTS = ["training/train_tabular.py", "training/train_sb3.py", "evaluations/compare_to_rules.py"]
PLAY = """
import gymnasium as gym, twentyone
for name in "{names}".split():
    env = gym.make(f"twentyone/{{name}}-v0")
    env.reset(seed=1), env.action_space.seed(1)
    for _ in range(150):
        observation, reward, done, _, _ = env.step(env.action_space.sample())
        print(observation, reward, done and env.reset()[0])
"""


def installed_copy(folder, layers=LAYERS):
    """The folders as the one package that they make once they are installed."""
    shutil.copytree(ROOT / "app", folder / "twentyone")
    for layer in layers:
        shutil.copytree(ROOT / layer, folder / "twentyone" / layer)
    return folder / "twentyone"


def lint_imports(folder, status):
    program = "import sys; from importlinter.cli import lint_imports; exit(lint_imports(sys.argv[1], no_cache=True))"
    return python("-c", program, ROOT / "pyproject.toml", cwd=folder, status=status, COLUMNS="200").stdout


def test_imports_keep_the_contracts_in_pyproject(tmp_path):
    package = installed_copy(tmp_path)
    assert "6 kept, 0 broken" in lint_imports(tmp_path, status=0)
    assert not {path.stem for path in package.rglob("*.py")} & sys.stdlib_module_names


def test_the_contracts_catch_a_learner_that_reaches_the_solver_by_way_of_another_module(tmp_path):
    world = installed_copy(tmp_path) / "agents" / "world.py"
    world.write_text(world.read_text() + "from .baselines import built_in\n")
    assert "Learners never reach the solvers BROKEN" in lint_imports(tmp_path, status=1)


def test_only_the_catalogue_tells_the_games_apart():
    games = "|".join(listing.game_type.__name__ for listing in GAMES.values())
    games += "|" + "|".join(listing.env.partition(":")[2] for listing in GAMES.values())
    switch = re.compile(rf"(isinstance\(.*|type\(.*\) is (not )?)\b({games})\b|game\.name (==|!=|in) .?[\"']")
    for layer in LAYERS:
        for path in (ROOT / layer).rglob("*.py"):
            assert not switch.search(path.read_text(encoding="utf-8")), path


def test_help_and_editors_see_the_public_surface():
    without_sb3 = "import sys; sys.modules['stable_baselines3'] = None; from twentyone import *; help('twentyone')"
    page = python("-c", without_sb3).stdout
    stub = ast.parse((ROOT / "app" / "__init__.pyi").read_text())
    assert ast.literal_eval(stub.body[-1].value) == sorted(twentyone.__all__)
    assert all(f"{name}(" in page for name in twentyone.__all__ if name != "envs")


def test_the_rules_run_as_plain_python_to_the_same_effect():
    program = PLAY.format(names="Blackjack BlackjackClassic BlackjackShoe TwentyOne TwentyOneMatch")
    assert (
        python("-W", "error::RuntimeWarning", "-c", program, NUMBA_DISABLE_JIT="1").stdout
        == python("-c", program).stdout
    )


def test_the_cache_notices_a_changed_rule_in_another_file_and_may_be_unwritable(tmp_path):
    installed_copy(tmp_path, ("core", "games", "envs"))
    program = "import gymnasium as gym, twentyone; e = gym.make('twentyone/BlackjackClassic-v0'); "
    program += "[(e.reset(), e.step(0)) for _ in range(200)]; "  # enough steps to be worth compiling
    program += "e.reset(options={'cards': '10 10 8 7 4'}); print(e.step(0)[1])"

    def reward(cache):
        return python("-c", program, cwd=tmp_path, TWENTYONE_CACHE=str(cache), NUMBA_DEBUG_CACHE="1").stdout

    assert reward(tmp_path / "cache").endswith("\n1.0\n")
    assert "data loaded" in (again := reward(tmp_path / "cache")) and "data saved" not in again
    table = tmp_path / "twentyone" / "games" / "moves.py"
    table.write_text(table.read_text().replace("DEALER_STANDS = 17", "DEALER_STANDS = 18"))
    assert reward(tmp_path / "cache").endswith("-1.0\n")
    assert reward(table / "under a file") == "-1.0\n"
    assert not list(tmp_path.joinpath("twentyone").rglob("*.nb?"))


def test_help_imports_nothing_heavy_and_a_missing_extra_is_one_line(tmp_path):
    loaded = python("-X", "importtime", "-m", "twentyone", "--help").stderr
    assert not [name for name in ("numba", "scipy", "torch", "matplotlib") if f" {name}\n" in loaded]
    without = "import sys; sys.modules.update(dict.fromkeys(['stable_baselines3', 'sb3_contrib', 'torch'])); "
    without += "from twentyone.cli.main import main; main()"
    (line,) = python("-c", without, "train", "blackjack", "--algo", "ppo", cwd=tmp_path, status=2).stderr.splitlines()
    assert 'pip install ".[sb3]"' in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("first", ["import twentyone", "import gymnasium, twentyone"])
def test_the_ids_are_registered_in_either_order_of_import(first):
    program = "from importlib.util import find_spec; find_spec('gymnasium'); from gymnasium.envs import registry; "
    program += "print(sum(name.startswith('twentyone/') for name in registry))"
    assert python("-W", "error", "-c", f"{first}; {program}").stdout == "5\n"


def test_the_three_scripts(tmp_path):
    tabular, sb3, compare = (ROOT / script for script in SCRIPTS)
    assert "regret" in python(tabular, "classic", "--steps", "1e5", "--out", "run", cwd=tmp_path).stdout
    assert "regret" in python(sb3, "--steps", "1e4", "--out", "ppo.npz", cwd=tmp_path).stdout
    assert (tmp_path / "run" / "curve.png").exists() and (tmp_path / "ppo-curve.png").exists()
    printed = python(compare, "run", "ppo.npz", cwd=tmp_path).stdout
    assert re.findall(r"^(\w+) \(one player", printed, re.MULTILINE) == ["classic", "blackjack"]
    assert "-0.056746 (exact)  dealer (the documented rule)" in printed
    assert re.search(r"Stick\w* on .*, where the rule hits, gains [\d.]+ a round|Standing on .* gains", printed)


def test_the_first_steps_wait_for_no_compiler_and_a_longer_wait_is_announced(tmp_path):
    program = """
import gymnasium as gym, numba.core.event, twentyone
from twentyone.core import waiting
from twentyone.games.catalogue import GAMES
with numba.core.event.install_recorder("numba:compile") as compiled:
    for listing in GAMES.values():
        env = gym.make(listing.env_id)
        env.reset(seed=0), env.step(0)
assert not compiled.buffer
waiting._SECONDS_IN_SILENCE = 0
env = gym.make("twentyone/BlackjackClassic-v0")
for _ in range(200):
    env.reset(), env.step(0)
"""
    assert python("-c", program, TWENTYONE_CACHE=str(tmp_path)).stderr.count("is compiling") == 1


def test_the_cache_notices_a_changed_constant_in_a_file_with_no_compiled_code(tmp_path):
    installed_copy(tmp_path, ("core", "games", "envs", "solvers"))
    program, hashes = "from twentyone.core.cache import source_hash; print(source_hash('solvers'))", set()
    for name in ("hands.py", "twenty_one/pack.py"):
        with (tmp_path / "twentyone" / "solvers" / name).open("a") as file:
            file.write("CHANGED = 1\n")
        hashes.add(python("-c", program, cwd=tmp_path).stdout)
    assert len(hashes) == 2


def test_a_python_caller_is_told_of_arguments_and_a_command_of_flags(cli):
    Path("chart.csv").write_text((CHARTS / "plain.csv").read_text().replace(",H", ",1"))
    Path("full").mkdir()
    Path("full/notes.txt").touch()
    assert cli("evaluate blackjack chart.csv").is_error("--legend")
    assert cli("train classic --out full").is_error("--out")
    for call in (lambda: twentyone.evaluate("chart.csv"), lambda: twentyone.train("classic", out="full")):
        with pytest.raises(twentyone.InputError, match=r"legend=|another out") as refusal:
            call()
        assert " --" not in str(refusal.value)
