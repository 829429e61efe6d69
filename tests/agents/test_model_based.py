"""The learner that counts and plans."""

import numpy as np
import pytest
from helpers import BLACKJACK, CLASSIC, TWENTY_ONE, slow, stop_at

import twentyone
from twentyone import InputError
from twentyone.agents.model_based import EmpiricalSolution, TransitionCounts, TransitionSamples, allocate_samples


def plan_of(*transitions):
    """Two states and the end. A transition is a state, an action, the next state, the reward and how many times."""
    states, actions, next_states, rewards, times = map(np.array, zip(*transitions, strict=True))
    counts = TransitionCounts(np.array([[True, True], [True, True], [True, False]]))
    counts.add(TransitionSamples(2 * states + actions, next_states, rewards, times, np.array([10, 0, 0])))
    return EmpiricalSolution(counts)


def test_a_plan_worked_by_hand():
    plan = plan_of((0, 0, 2, -0.5, 4), (0, 1, 1, 0.0, 3), (0, 1, 2, -1.0, 1), (1, 0, 2, 1.0, 2), (1, 0, 2, -1.0, 1))
    assert plan.q.tolist() == [
        [-0.5, pytest.approx(3 / 4 * 1 / 3 - 1 / 4)],
        [pytest.approx(1 / 3), -np.inf],
        [0, -np.inf],
    ]


def test_samples_go_to_a_close_call_and_to_what_it_rests_on():
    def coin(state, action, wins):
        return (state, action, 2, 1.0, wins), (state, action, 2, -1.0, 1000 - wins)

    plan = plan_of(*coin(0, 0, 500), (0, 1, 1, 0.0, 1000), *coin(1, 0, 501), *coin(1, 1, 100))
    wanted = allocate_samples(plan, 100_000, np.random.default_rng(0))
    assert wanted.sum() == 100_000
    assert min(wanted[0, 0], wanted[1, 0]) > 40_000


@pytest.mark.parametrize(
    ("env_id", "rules", "settings", "regret"),
    [
        slow(BLACKJACK, {}, {"steps": 3e8, "plans": 10}, 1e-5),
        (TWENTY_ONE, {"decks": None, "players": 3, "opponents": "stick-15"}, {"steps": 3e7}, 1e-5),
        (CLASSIC, {}, {"steps": 5e6, "chosen_starts": False}, 1e-3),
    ],
)
def test_it_learns(env_id, rules, settings, regret, tmp_path):
    run = twentyone.train(env_id, "model-based", rules=rules, out=tmp_path, **settings)
    assert run.result["regret"] == twentyone.evaluate(run.q_values, env_id, **rules).regret < regret


@pytest.mark.parametrize("chosen_starts", [True, False])
def test_a_resumed_run_equals_an_unbroken_one(chosen_starts, tmp_path):
    settings = {"steps": 1e5, "chosen_starts": chosen_starts, "seed": 3}
    whole = twentyone.train(CLASSIC, "model-based", out=tmp_path / "whole", **settings)
    with pytest.raises(KeyboardInterrupt):
        twentyone.train(CLASSIC, "model-based", out=tmp_path / "broken", watcher=stop_at(0.5), **settings)
    assert (twentyone.resume(tmp_path / "broken").q_values == whole.q_values).all()


def test_it_sweeps_with_any_budget(tmp_path):
    summary = twentyone.sweep(CLASSIC, ["model-based"], tmp_path, {"steps": [1, 1e6]}, [0, 1], jobs=1)
    better, worse = summary.groups
    assert (better["group"], worse["runs"]) == ("model-based steps=1000000", 2)
    assert len({twentyone.Run(tmp_path / name).result["error"] for name in summary.trained[2:]}) == 2


def test_it_needs_a_model_and_fixed_opponents(tmp_path):
    with pytest.raises(InputError, match="no transition model"):
        twentyone.train(BLACKJACK, "model-based", rules={"decks": 6}, out=tmp_path / "run")
    with pytest.raises(InputError, match="fixed opponents"):
        twentyone.train(TWENTY_ONE, "model-based", rules={"decks": None}, self_play=True, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())
