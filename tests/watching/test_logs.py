"""`RecordRegret`'s log, and the plots and reports that read it."""

import csv
import gc

import gymnasium as gym
import numpy as np
import pytest
from helpers import CLASSIC

import twentyone
from twentyone import InputError, RecordRegret
from twentyone.agents.formats.regret_log import logs_at


def stick(path, seed=0, steps=12):
    envs = RecordRegret(gym.make_vec(CLASSIC, 100, autoreset_mode="SameStep", independent_seeds=True), log=path)
    envs.reset(seed=seed)
    for _ in range(steps):
        envs.step(np.zeros(100, int))
    return envs


def steps_in(path):
    return [int(row["steps"]) for row in csv.DictReader(path.read_text().splitlines())]


def labels(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.mark.parametrize("closes", [True, False])
def test_the_log_is_written_as_it_goes_and_finished_at_the_end(closes, tmp_path):
    envs = stick(path := tmp_path / "new" / "curve.csv")
    curve = envs.curve
    assert steps_in(path) == [500, 1000]
    if closes:
        envs.close()
    del envs
    gc.collect()
    (log,) = logs_at(path)
    assert [{name: point[name] for name in curve[0]} for point in log.curve] == curve
    assert log.curve[0]["documented_regret"] == pytest.approx(twentyone.evaluate("dealer", CLASSIC).regret)


def test_no_file_is_lost(tmp_path):
    first = stick(path := tmp_path / "curve.csv", steps=5)
    stick(path, steps=10).close()
    assert (steps_in(tmp_path / "curve.csv.1"), steps_in(path)) == ([500], [500, 1000])
    first.step(np.zeros(100, int))
    with pytest.warns(UserWarning, match="has been replaced"):
        first.close()
    (notes := tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="is not a log"):
        stick(notes)
    assert notes.read_text() == "a,b\n1,2\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for seed, name in enumerate(["dqn-0", "dqn-1", "lr0.1", "lr0.01"]):
        stick(folder / f"{name}.csv", seed).close()
    return folder


def test_seeds_are_plotted_together(folder):
    assert labels(twentyone.plot_curves(folder)) == [
        "dqn-*, as played (n=2)",
        "lr0.01, as played (n=1)",
        "lr0.1, as played (n=1)",
        "the documented rule",
    ]
    figure = twentyone.plot_curves({"all": sorted(folder.iterdir())}, measure="cumulative_regret")
    assert labels(figure) == ["all, as played (n=4)"]
    assert labels(twentyone.plot_curves(stick(None)))[0] == "curve 1, as played (n=1)"


@pytest.mark.parametrize("others", ["", "dealer"])
def test_the_report_reads_logs(others, folder, cli, tmp_path):
    found = cli(f"report classic {folder}/dqn-0.csv {folder}/dqn-1.csv {others} --json").json
    (row,) = found["logs"]
    assert (row["learner"], row["steps"], len(found["ranking"])) == ("dqn-*", [1200, 1200], bool(others))
    assert row["late_regret"] == pytest.approx([twentyone.evaluate("stick-4", CLASSIC).regret] * 2, abs=0.05)
    assert "exploration included" in (tmp_path / "report.html").read_text()


def test_a_log_that_a_spreadsheet_saved_again(folder, tmp_path):
    rows = list(csv.reader((folder / "dqn-0.csv").read_text().splitlines()))
    text = "\r\n".join(";".join(cell.replace(".", ",") for cell in row) for row in rows)
    (path := tmp_path / "saved.csv").write_text(text, encoding="utf-16")
    assert logs_at(path)[0].curve == logs_at(folder / "dqn-0.csv")[0].curve
    path.write_text(text.replace("1000;", "1.000;", 1))
    with pytest.raises(InputError, match="row 3, column 1"):
        logs_at(path)
