"""Plain Python plays as the machine code does, nothing small waits for the compiler, and the cache can be trusted."""

import io
import os
import signal
import sys
import time
import tokenize
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym
import numba
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, MATCH, ROOT, SHOE, TWENTY_ONE, installed_copy, python, slow
from numba.core.caching import FunctionCache

import twentyone
from twentyone.agents.adapters.save_restore import Backup
from twentyone.core import cache, python_fallback
from twentyone.core.compiled import blank, record
from twentyone.core.kernel_cache import KernelCache
from twentyone.envs.common import card_env, kernels, multiagent_base
from twentyone.envs.vectorized import card_engine

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
KERNEL = """from twentyone.games.classic import Classic
from twentyone.games.states import _insert
index = Classic().all_states().index
_insert(index)
print(list(index.slots).index(169))
"""
STEPPING = """
import os, pathlib, sys, time, gymnasium as gym, numba.core.event, twentyone
from twentyone.core import compile_notice, python_fallback
python_fallback.SECONDS_BEFORE_COMPILING = compile_notice._SECONDS_IN_SILENCE = 0.01
env, rewards = gym.make("twentyone/BlackjackClassic-v0"), []
env.reset(seed=0)

def play_until(is_done):
    while not is_done():
        rewards.append(env.step(0)[1]), env.reset()

def is_compiled():
    return not hasattr(vars(env.unwrapped).get("_step", is_compiled), "__code__")

def children():
    return pathlib.Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
"""
RULE_SETS = [
    (CLASSIC, {}),
    (CLASSIC, {"sab": False, "natural": True}),
    (BLACKJACK, {}),
    (BLACKJACK, {"preset": "vegas", "wager_steps": 3}),
    (BLACKJACK, {"decks": 8, "max_hands": 4, "resplit_aces": True, "hit_split_aces": True}),
    (BLACKJACK, {"card_weights": [5, 1, 1, 1, 1, 1, 1, 9, 1, 2], "max_hands": 4, "hit_soft_17": True}),
    (SHOE, {}),
    (SHOE, {"decks": 1, "players": 7, "penetration": 1.0, "max_hands": 4}),
    (TWENTY_ONE, {}),
    (TWENTY_ONE, {"players": 5, "dealer_upcard": True, "opponents": "random"}),
    (TWENTY_ONE, {"players": 3, "decks": None}),
    (MATCH, {}),
    (MATCH, {"players": 5, "rounds": 300, "opponents": "random"}),
]


def both_ways(monkeypatch, play):
    """What `play` gives in plain Python, and then compiled."""
    for choose in (lambda kernel, *_: kernel.py_func, lambda kernel, *_: kernel):
        for module in (card_engine, card_env, kernels, multiagent_base):
            monkeypatch.setattr(module, "jit_or_python", choose)
        yield play()


def some_legal(masks, rng):
    """Mostly the last legal action, so that pairs are split and partial wagers made."""
    return (masks * rng.random(masks.shape) * np.arange(1, masks.shape[-1] + 1)).argmax(axis=-1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("steps", [400, slow(30_000)])
@pytest.mark.parametrize(("env_id", "options"), RULE_SETS)
def test_the_rules_run_as_plain_python_to_the_same_effect(env_id, options, steps, monkeypatch):
    def play():
        env, rng, seen = gym.make(env_id, **options), np.random.default_rng(0), []
        env.reset(seed=1)
        for _ in range(steps):
            observation, reward, done, _, _ = env.step(some_legal(env.unwrapped.action_masks(), rng))
            seen.append((list(observation), reward, done and list(env.reset()[0]), env.unwrapped.tables.tobytes()))
        return seen

    plain, compiled = both_ways(monkeypatch, play)
    assert plain == compiled


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("env_id", [CLASSIC, BLACKJACK, SHOE, TWENTY_ONE, MATCH])
def test_a_vector_runs_as_plain_python_to_the_same_effect(env_id, mode, monkeypatch):
    def play():
        envs, rng = gym.make_vec(env_id, 4, autoreset_mode=mode), np.random.default_rng(0)
        seen = [envs.reset(seed=1)]
        for _ in range(40):
            *results, info = envs.step(rng.integers(envs.single_action_space.n, size=4))
            seen.append([*results, info["action_mask"], list(info.get("final_obs", []))])
        return seen

    np.testing.assert_equal(*both_ways(monkeypatch, play))


@pytest.mark.integration
def test_everything_runs_with_the_compiler_turned_off():
    program = "import twentyone; print(twentyone.evaluate('dealer', 'classic', simulate=300).value)"
    compiled = twentyone.evaluate("dealer", "classic", simulate=300).value
    assert float(python("-c", program, NUMBA_DISABLE_JIT="1").stdout) == compiled


def test_the_fields_of_a_record_are_attributes_at_every_depth_and_lie_where_they_did():
    inner = record(flag="?", money="f8")
    layout = record(first="u1", parts=(inner, 2))
    records = blank(layout)
    records[0].parts[1].money = 2.5
    assert records.view(layout)["parts"]["money"].tolist() == [[0, 2.5]]
    assert not hasattr(records[0], "no_such_field")


def test_the_compiler_behind_an_environment_is_not_taken_for_part_of_an_agent():
    env = gym.make(CLASSIC).unwrapped
    assert env._step.__closure__  # it has not been called, so it still holds its kernel
    held = Backup(lambda: env).held
    assert any(thing is env for thing in held)
    assert not [thing for thing in held if type(thing).__module__.startswith(("numba", "llvmlite"))]


@pytest.mark.integration
def test_small_work_waits_for_no_compiler(tmp_path):
    program = """
import gymnasium as gym, numba.core.event, twentyone
from twentyone.games.catalogue import GAMES
with numba.core.event.install_recorder("numba:compile") as compiled:
    for listing in GAMES.values():
        env, envs = gym.make(listing.env_id), gym.make_vec(listing.env_id, 8)
        env.reset(seed=0), env.step(0), envs.reset(seed=0), envs.step([0] * 8)
    print(twentyone.evaluate(lambda observation: observation[0] < 17).mistakes[0])
assert not compiled.buffer
"""
    done = python("-c", program, TWENTYONE_CACHE=str(tmp_path))
    assert (done.stdout, done.stderr) == ("hard 16 v 10: hit instead of surrender costs 0.001370 a round\n", "")


@on_linux
@pytest.mark.integration
def test_another_process_compiles_while_this_one_steps_and_the_cards_stay_the_same(tmp_path):
    program = """
with numba.core.event.install_recorder("numba:compile") as compiled:
    play_until(is_compiled)
in_python = len(rewards)
play_until(lambda: len(rewards) == in_python + 100)
assert in_python > 100 and not compiled.buffer and not children()
assert rewards == [env.reset(seed=None if number else 0) and env.step(0)[1] for number in range(len(rewards))]
"""
    assert python("-c", STEPPING + program, TWENTYONE_CACHE=str(tmp_path)).stderr == ""


@on_linux
@pytest.mark.parametrize("ending", ["sys.exit()", "os.kill(os.getpid(), 9)"])
@pytest.mark.integration
def test_the_other_process_ends_with_this_one(ending, tmp_path):
    program = f"play_until(children); print(*children(), flush=True); {ending}"
    status = -signal.SIGKILL if "kill" in ending else 0
    done = python("-W", "error", "-c", STEPPING + program, status=status, TWENTYONE_CACHE=str(tmp_path))
    command = Path(f"/proc/{int(done.stdout)}/cmdline")
    while status and command.exists() and command.read_bytes():  # if it went on, it would end after compiling
        time.sleep(0.05)
    assert (status or not command.exists()) and not list(tmp_path.rglob("*step_one*.nbc")) and not done.stderr


@on_linux
@pytest.mark.integration
def test_if_the_other_process_fails_this_one_compiles_and_says_so_once(tmp_path):
    program = "play_until(children); os.kill(int(children()[0]), 9); play_until(is_compiled)"
    assert python("-c", STEPPING + program, TWENTYONE_CACHE=str(tmp_path)).stderr.count("is compiling") == 1


def test_a_fork_forgets_the_process_that_compiles_for_its_parent(monkeypatch):
    monkeypatch.setattr(python_fallback._interpreter, "_compiler", "the parent's")
    if (child := os.fork()) == 0:
        os._exit(python_fallback._interpreter._compiler is not None)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.integration
def test_two_processes_share_one_compilation(tmp_path):
    def run(_):
        return python("-c", KERNEL, TWENTYONE_CACHE=str(tmp_path), NUMBA_DEBUG_CACHE="1").stdout

    with ThreadPoolExecutor(2) as pool:
        assert "".join(pool.map(run, range(2))).count("data saved") == 1


@pytest.mark.parametrize(
    ("files", "share_left"),
    [
        slow("*.nbi", 0.5),
        ("*.nbc", 0.5),
        slow("*.nbi", 0),
        slow("*.nbc", 0),
    ],
)
@pytest.mark.integration
def test_a_damaged_cache_is_made_again(files, share_left, tmp_path):
    def run():
        return python("-c", KERNEL, TWENTYONE_CACHE=str(tmp_path), NUMBA_DEBUG_CACHE="1").stdout

    before = run()
    for path in tmp_path.rglob(files):
        os.truncate(path, int(path.stat().st_size * share_left))
    mending = run()
    assert mending.splitlines()[-1] == before.splitlines()[-1]
    assert mending.count("data saved") == before.count("data saved") > 0


@pytest.mark.slow
def test_the_cache_notices_a_changed_rule_in_another_file_but_no_comment_and_may_be_unwritable(tmp_path):
    installed_copy(tmp_path, ("core", "games", "envs"))
    program = STEPPING + "play_until(is_compiled); env.reset(options={'cards': '10 10 8 7 4'}); print(env.step(0)[1])"

    def reward(cache):
        return python("-c", program, cwd=tmp_path, TWENTYONE_CACHE=str(cache), NUMBA_DEBUG_CACHE="1").stdout

    def kernels():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*step_one*.nbc")}

    assert reward(tmp_path / "cache").endswith("\n1.0\n")
    table, before = tmp_path / "twentyone" / "games" / "moves.py", kernels()
    table.write_text(table.read_text() + '"""More words."""  # and more\n')
    assert "data loaded" in reward(tmp_path / "cache") and kernels() == before != {}
    table.write_text(table.read_text().replace("DEALER_STANDS = 17", "DEALER_STANDS = 18"))
    assert reward(tmp_path / "cache").endswith("-1.0\n")
    assert reward(table / "under a file") == "-1.0\n"
    assert not list(tmp_path.joinpath("twentyone").rglob("*.nb?"))


@pytest.mark.integration
def test_the_cache_notices_a_changed_constant_in_any_file_of_a_layer_or_below_it(tmp_path):
    package = installed_copy(tmp_path, ("core", "games", "envs", "solvers"))
    program, hashes = "from twentyone.core.cache import source_hash; print(source_hash('solvers'))", []
    for name, line in [("solvers/hands.py", "A = 1"), ("games/moves.py", "A = 1"), ("games/moves.py", "# A = 2")]:
        with (package / name).open("a") as file:
            file.write(line + "\n")
        hashes.append(python("-c", program, cwd=tmp_path).stdout)
    assert hashes[0] != hashes[1] == hashes[2]


def test_only_comments_and_docstrings_are_left_out_of_the_hash():
    def code_tokens(source):
        tokens = tokenize.tokenize(io.BytesIO(source).readline)
        kept = (token.string for token in tokens if token.type != tokenize.COMMENT)
        return [text for text in kept if text.strip() and not text.startswith('"""')]

    tricky = b'''a = "#" + '"""' + "\\\\"  # it's "prose"\nb = 1\n"""A # \\""" "" doc."""\nc = '\\'#'\n'''
    sources = [path.read_bytes() for layer in ("games", "solvers") for path in (ROOT / layer).rglob("*.py")]
    for source in [tricky, *sources]:
        assert code_tokens(cache._code_of(source)) == code_tokens(source)
    assert cache._code_of(tricky) == b'''a = "#" + '"""' + "\\\\"\nb = 1\nc = '\\'#\''''


def test_only_our_own_folders_are_pruned_and_only_when_long_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("TWENTYONE_CACHE", str(tmp_path))
    in_use = f"games-{cache.source_hash('games')}"
    days_old = {"games-" + "0" * 16: 31, "envs-" + "1" * 16: 29, "games-of-mine": 400, in_use: 31}
    for name, days in days_old.items():
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (0, time.time() - days * 86_400))
    cache.cache_folder.__wrapped__("games")
    new = cache.cache_folder.__wrapped__("core")
    assert {path.name for path in tmp_path.iterdir()} == {*list(days_old)[1:], new.name}


def test_kernels_that_are_made_in_several_threads_each_keep_their_own_folder(tmp_path, monkeypatch):
    set_up, before = FunctionCache.__init__, numba.config.CACHE_DIR

    def slowly(self, function):
        time.sleep(0.01)  # so that the threads overlap
        set_up(self, function)

    monkeypatch.setattr(FunctionCache, "__init__", slowly)
    folders = [tmp_path / str(number) for number in range(4)]
    with ThreadPoolExecutor(len(folders)) as pool:
        caches = list(pool.map(lambda folder: KernelCache(record, folder), folders))
    assert [Path(one.cache_path).parent for one in caches] == folders
    assert before == numba.config.CACHE_DIR
