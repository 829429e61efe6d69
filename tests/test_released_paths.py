"""The import paths of a release still work, and its pickled environments play on."""

import inspect
import pickle
import pkgutil
import zipfile
from importlib import import_module

import gymnasium as gym
import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, DATA, IDS, TWENTY_ONE

import twentyone

DOCUMENTED = {
    "agents.run_folder": "measure_of",
    "agents.tabular": "LEARNERS",
    "cli.main": "app run main",
    "envs.functional": "EnvParams EnvState FunctionalEnv make",
    "envs.making": "make_env",
    "envs.multiagent": "blackjack twenty_one twenty_one_match",
    "envs.single": "CardEnv",
    "envs.vector": "CardVectorEnv vectorise",
    "envs.wrapped": "UserEnv",
    "evaluations.charting": "write_chart",
    "evaluations.classes.labs": "LABS Lab",
    "evaluations.classes.marker": "Marker",
    "evaluations.classes.variants": "CHOSEN variant_rules",
    "evaluations.curves": "plot_curves",
    "evaluations.grading": "Grade grade_class",
    "evaluations.matches": "match_guide",
    "evaluations.playground.page": "write_playground",
    "evaluations.plots": "Picture plot_chart plot_curves plot_edge plot_values",
    "evaluations.project": "Findings in_detail one_table sort_into_tables",
    "evaluations.report": "write_report",
    "evaluations.rubric": "read_rubric",
    "evaluations.tables": "TextTable",
    "evaluations.tournament": "play_matches",
    "games.blackjack.game": "Blackjack",
    "games.catalogue": "GAMES Listing",
    "games.game": "Game",
    "games.twenty_one.game": "TwentyOne",
    "games.twenty_one.match_game": "Match",
    "registration": "register",
    "solvers.model_solver": "ModelSolver",
    "solvers.twenty_one.equilibrium": "find_equilibrium",
    "solvers.twenty_one.best_response": "seat_against",
    "training.callbacks": "RegretCallback",
    "training.run": "Run new_folder",
    "training.settings": "algorithms",
}


@pytest.mark.parametrize("module", DOCUMENTED)
def test_a_documented_path_imports(module):
    imported = import_module(f"twentyone.{module}")
    assert [name for name in DOCUMENTED[module].split() if not hasattr(imported, name)] == []


def test_every_alias_leads_somewhere():
    for old, new in import_module("twentyone.aliases").ALIASES.items():
        old_module, _, old_name = old.partition(":")
        new_module, _, new_name = new.partition(":")
        today = import_module(f"twentyone.{new_module}")
        name = old_name or next(name for name in vars(today) if not name.startswith("_"))
        assert getattr(import_module(f"twentyone.{old_module}"), name) is getattr(today, new_name or name)


@pytest.mark.parametrize(
    "path",
    [
        "envs.each_table:FramesAt",
        "envs.each_table:TimeLimitAt",
        "envs.final_observations:final_observations",
        "envs.infos:Cards",
        "envs.infos:Numbers",
        "envs.infos:Unrevealed",
        "envs.model_tables:ModelTable",
    ],
)
def test_what_a_pickled_info_or_sub_environment_names_is_found(path):
    assert callable(pkgutil.resolve_name(f"twentyone.{path}"))


def started(env):
    env.reset(seed=1)
    return env


def started_sb3():
    env = twentyone.CardVecEnv(BLACKJACK, 4)
    env.seed(1)
    env.reset()
    return env


def play_single(env):
    return [(env.step(0), env.reset()) for _ in range(5)]


def play_vector(env):
    return [env.step(np.zeros(4, int)) for _ in range(5)]


def play_seats(env):
    env.step(0)
    return env.agent_selection, env.last()


def seats(name):
    return started(getattr(import_module("twentyone.envs.multiagent"), name)())


PICKLED = {
    **{env_id.partition("/")[2]: (lambda env_id=env_id: started(gym.make(env_id)), play_single) for env_id in IDS},
    "legacy-info": (lambda: started(gym.make(BLACKJACK, legacy_info=True)), play_single),
    "vector": (lambda: started(gym.make_vec(TWENTY_ONE, 4)), play_vector),
    "vector-legacy-info": (lambda: started(gym.make_vec(BLACKJACK, 4, legacy_info=True)), play_vector),
    "vector-model": (lambda: started(gym.make_vec(CLASSIC, 4, engine="model")), play_vector),
    "experience": (lambda: twentyone.collect("dealer", CLASSIC, episodes=3), lambda data: data.arrays()),
    "sb3": (started_sb3, play_vector),
    "seats-blackjack": (lambda: seats("blackjack"), play_seats),
    "seats-twenty-one": (lambda: seats("twenty_one"), play_seats),
}
"""How release 1.1.0 made each thing that it pickled, and how to use that."""


@pytest.mark.parametrize("name", PICKLED)
def test_what_a_release_pickled_works_as_a_new_one_does(name):
    make, play = PICKLED[name]
    with zipfile.ZipFile(DATA / "formats" / "pickles-1.1.0.zip") as archive:
        old = pickle.loads(archive.read(name))
    assert repr(play(old)) == repr(play(make()))


def test_the_jax_parameters_keep_the_released_name_of_their_mask():
    _, params = twentyone.envs.functional.make(CLASSIC)
    assert params.legal is params.action_mask


def test_a_tournament_takes_its_released_arguments_and_prints_its_standings():
    tournament = import_module("twentyone.evaluations.tournament").tournament
    parameters = inspect.signature(tournament).parameters
    assert list(parameters) == ["policies", "budget", "legend", "takes", "gives", "rules"]
    printed = repr(tournament(["stick-17", "stick-21"], decks=None, rounds=1))
    assert printed.startswith("200,000 simulated matches")
    assert printed.index("stick-17") < printed.index("stick-21")
