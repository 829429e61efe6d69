import os

import pytest
from helpers import CLASSIC, slow

import twentyone
from twentyone.training.run import Run
from twentyone.training.sweeps import folder as sweep_folder
from twentyone.training.sweeps.backends import _short_socket_folder, on_joblib

GRID = {"steps": [20_000], "recency": [1, 2]}


@pytest.mark.parametrize("backend", ["joblib", slow("ray")])
def test_results_come_back_equal_to_single_runs_and_are_skipped_on_a_rerun(backend, tmp_path):
    summary = twentyone.sweep(CLASSIC, ["q-learning"], tmp_path / "sweep", GRID, range(2), backend=backend, jobs=2)
    assert (len(summary.trained), summary.failed, [group["runs"] for group in summary.groups]) == (
        4,
        {},
        [2, 2],
    )
    alone = twentyone.train(CLASSIC, steps=20_000, recency=2, seed=1, out=tmp_path / "alone")
    swept = Run(tmp_path / "sweep" / "q-learning_recency=2.0_steps=20000_seed=1")
    assert twentyone.evaluate(swept, CLASSIC).regret == swept.result["regret"] == alone.result["regret"]

    again = twentyone.sweep(CLASSIC, ["q-learning"], tmp_path / "sweep", GRID, range(4), jobs=1)
    assert (len(again.skipped), len(again.trained)) == (4, 4)
    for group in again.groups:
        assert group["iqm"] == pytest.approx(sum(sorted(group["scores"])[1:3]) / 2)
        assert min(group["scores"]) <= group["interval"][0] <= group["iqm"] <= group["interval"][1]
    with pytest.raises(twentyone.InputError, match="other rules"):
        twentyone.sweep(CLASSIC, ["q-learning"], tmp_path / "sweep", GRID, rules={"sab": False})


def test_one_failure_does_not_stop_the_rest(cli, monkeypatch):
    def resume(folder, algo):
        if Run(folder).config.seed == 1:
            raise MemoryError("no room")
        return twentyone.resume(folder, algo=algo)

    monkeypatch.setattr(sweep_folder, "resume", resume)
    outcome = cli("sweep classic --algo q-learning --steps 1000 --seeds 3 --jobs 1 --out s")
    assert (outcome.status, "seed=1 failed: MemoryError" in outcome.err) == (1, True)
    monkeypatch.setattr(sweep_folder, "resume", twentyone.resume)
    assert (
        len(cli("sweep classic --algo q-learning --steps 1000 --seeds 3 --jobs 1 --out s --json").json["trained"]) == 1
    )


@pytest.mark.integration
def test_a_worker_that_dies_does_not_stop_the_rest():
    results = dict(on_joblib(lambda job: os._exit(1) if job == 1 else job, range(3), 2, None))
    assert (results[0], "died" in results[1], results[2]) == (0, True, 2)


@pytest.mark.skipif(os.name != "posix", reason="only these sockets have paths")
def test_ray_is_sent_elsewhere_only_by_a_long_temporary_folder_and_never_from_the_users_choice(monkeypatch):
    monkeypatch.delenv("RAY_TMPDIR", raising=False)
    for folder, variables in [("/var/tmp", {}), ("/" + "é" * 20, {"RAY_TMPDIR": "/tmp"})]:
        monkeypatch.setenv("TMPDIR", folder)
        assert _short_socket_folder() == variables
    monkeypatch.setenv("RAY_TMPDIR", "/scratch")
    assert not _short_socket_folder()


def test_game_is_an_alias_of_env(tmp_path):
    rest = {"algos": ["q-learning"], "out": tmp_path, "grid": {"steps": [1000]}, "seeds": [0], "jobs": 1}
    assert twentyone.sweep(env=CLASSIC, **rest).trained == twentyone.sweep(game=CLASSIC, **rest).skipped != []
    with pytest.raises(twentyone.InputError, match="only one"):
        twentyone.sweep(CLASSIC, game=CLASSIC, **rest)


@pytest.mark.parametrize("arguments", [{"decks": 6}, {"grid": {"decks": [6]}}])
def test_an_option_of_the_game_is_pointed_to_rules(arguments, tmp_path):
    with pytest.raises(twentyone.InputError, match=r"rules=\{'decks'"):
        twentyone.sweep("blackjack", ["q-learning"], tmp_path, **arguments)


@pytest.mark.parametrize("env", ["shoe", "twentyone/BlackjackShoe-v0"])
def test_a_setting_that_only_one_game_has_is_known_by_its_name_or_its_id(env, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep_folder, "resume", lambda folder, algo: 1 / 0)  # so that nothing is trained
    summary = twentyone.sweep(env, ["q-learning"], tmp_path, {"indices": [False]}, [0], jobs=1)
    assert list(summary.failed) == ["q-learning_indices=False_seed=0"]


def test_a_bad_sweep_is_refused_before_any_run(cli):
    assert cli("sweep classic --algo mc --set learning_rate=1,2").is_error("learning_rate")
    assert cli("sweep classic --algo mc --seeds 100000").is_error("10,000")
    assert cli("sweep blackjack --algo mc --set decks=1,6").is_error("--rule decks=")
    assert cli("sweep classic --algo mc --backend spark").is_error("joblib")
