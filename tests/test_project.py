"""The layers, the cache, and what must work with less installed."""

import ast
import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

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


def python(*arguments, cwd=None, status=0, **variables):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | variables,
    )
    assert done.returncode == status, done.stderr
    return done


def imports(path):
    """The absolute names that a source file imports."""
    package = ["twentyone", *path.relative_to(ROOT).parent.parts]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            yield from (".".join([*base, *filter(None, [node.module]), alias.name]) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    allowed = {*LAYERS[LAYERS.index(layer) :], "__version__"}
    for path in set((ROOT / layer).rglob("*.py")) - set(ROOT.glob("course/solutions/*")):
        assert path.stem not in sys.stdlib_module_names
        if path.relative_to(ROOT).as_posix() not in SCRIPTS:
            for name in imports(path):
                assert not name.startswith("twentyone") or name.split(".")[1] in allowed, (path, name)
                assert layer != "games" or not name.startswith(("gymnasium", "torch")), path


def test_learners_never_see_the_solver():
    for name in (
        "agents/tabular.py",
        "agents/world.py",
        "training/tabular_learner.py",
        "training/sb3_learner.py",
    ):
        assert not [one for one in imports(ROOT / name) if "solvers" in one or "baselines" in one]


def test_the_rules_run_as_plain_python_to_the_same_effect():
    program = PLAY.format(names="Blackjack BlackjackClassic BlackjackShoe TwentyOne TwentyOneMatch")
    assert (
        python("-W", "error::RuntimeWarning", "-c", program, NUMBA_DISABLE_JIT="1").stdout
        == python("-c", program).stdout
    )


def test_the_cache_notices_a_changed_rule_in_another_file_and_may_be_unwritable(tmp_path):
    shutil.copytree(ROOT / "app", tmp_path / "twentyone")
    for layer in ("core", "games", "envs"):
        shutil.copytree(ROOT / layer, tmp_path / "twentyone" / layer)
    program = "import gymnasium as gym, twentyone; e = gym.make('twentyone/BlackjackClassic-v0'); "
    program += "e.reset(options={'cards': '10 10 8 7 4'}); print(e.step(0)[1])"

    def reward(cache):
        return python("-c", program, cwd=tmp_path, TWENTYONE_CACHE=str(cache), NUMBA_DEBUG_CACHE="1").stdout

    assert reward(tmp_path / "cache").endswith("\n1.0\n")
    assert "data loaded" in (again := reward(tmp_path / "cache")) and "data saved" not in again
    table = tmp_path / "twentyone" / "games" / "blackjack" / "table.py"
    table.write_text(table.read_text().replace("DEALER_STANDS = 17", "DEALER_STANDS = 18"))
    assert reward(tmp_path / "cache").endswith("-1.0\n")
    assert reward(table / "under a file") == "-1.0\n"
    assert not list(tmp_path.joinpath("twentyone").rglob("*.nb?"))


def test_help_imports_nothing_heavy_and_a_missing_extra_is_one_line(tmp_path):
    loaded = python("-X", "importtime", "-m", "twentyone", "--help").stderr
    assert not [name for name in ("gymnasium", "numba", "torch", "matplotlib") if f" {name}\n" in loaded]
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
    assert "regret" in python(tabular, "--steps", "1e5", "--out", "run", cwd=tmp_path).stdout
    assert "regret" in python(sb3, "--steps", "1e4", "--out", "ppo.npz", cwd=tmp_path).stdout
    lines = python(compare, "run", "ppo.npz", cwd=tmp_path).stdout.splitlines()
    assert (len(lines), lines[0].split()[:3]) == (6, ["-0.004165", "(exact)", "optimal,"])
