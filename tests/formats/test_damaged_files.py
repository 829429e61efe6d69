"""What we stored is used, made again, or refused in one line, however it was damaged. None of it runs code."""

import base64
import io
import json
import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import CLASSIC, slow

import twentyone
from twentyone.core import archives

SWEEP = "sweep classic --algo q-learning --steps 1e4 --seeds 1 --jobs 1 --out sweep"
SWEPT = Path("sweep/q-learning_steps=10000_seed=0")
RIVALS = "twenty-one --algo q-learning --steps 1e4 --rule decks=none --rule opponents=rival.npz"


def test_a_damaged_array_in_the_cache_is_computed_again(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "cache_folder", lambda layer: tmp_path)
    answers = iter(range(9))

    def cached():
        return archives.cached_array("solvers", b"key", lambda: np.array(next(answers)))

    assert (cached(), cached()) == (0, 0)
    for share_left in (0.5, 0):
        (path,) = tmp_path.iterdir()
        os.truncate(path, int(path.stat().st_size * share_left))
        cached()
    assert cached() == 2


CURVES = {
    "cut in a row": lambda lines: [*lines[:-1], lines[-1].split(",")[0]],
    "columns deleted": lambda lines: [",".join(line.split(",")[:4]) for line in lines],
    "sorted by value": lambda lines: [lines[0], *reversed(lines[1:])],
    "a word for a number": lambda lines: [*lines, "soon,1,0,0,,exact,"],
    "not a number": lambda lines: [*lines, "99999,1,nan,0,,exact,"],
}


@pytest.mark.parametrize("damage", CURVES)
def test_a_damaged_curve_is_refused(damage, cli):
    twentyone.train(CLASSIC, steps=1e4, out="run")
    Path("run/result.json").unlink()
    curve = Path("run/curve.csv")
    curve.write_text("\n".join(CURVES[damage](curve.read_text().splitlines())))
    for line in ("report run", "train --resume --out run"):
        assert cli(line).is_error("curve.csv is damaged")


def test_a_curve_that_a_spreadsheet_saved_is_read(tmp_path):
    run = twentyone.train(CLASSIC, steps=1e4, out=tmp_path)
    before, curve = run.curve, tmp_path / "curve.csv"
    curve.write_bytes(b"\xef\xbb\xbf" + curve.read_bytes().replace(b"\n", b"\r\n") + b",,,,,,\r\n")
    assert run.curve == before


@pytest.mark.parametrize("name", ["result.json", slow("run.json")])
def test_no_change_to_a_stored_key_gives_a_traceback(name, cli):
    assert cli(SWEEP).status == 0
    whole = json.loads((SWEPT / name).read_text())
    for key in whole:
        for content in ({k: v for k, v in whole.items() if k != key}, whole | {key: [1]}, whole | {key: "x"}):
            (SWEPT / name).write_text(json.dumps(content))
            for line in (SWEEP, f"train --resume --out {SWEPT}", f"evaluate classic {SWEPT}"):
                outcome = cli(line)
                assert outcome.status == 0 or outcome.is_error(), (key, line)
    (SWEPT / name).write_text("{}")
    assert cli(SWEEP).is_error(name)


def test_changed_opponents_never_pass_as_finished_work(cli):
    twentyone.save_policy("stick-12", "rival.npz", "twenty-one", decks=None)
    sweep, train = f"sweep {RIVALS} --seeds 1 --jobs 1 --json", f"train {RIVALS} --out run"
    assert (cli(sweep).status, cli(train).status) == (0, 0)
    Path("run/result.json").unlink()
    twentyone.save_policy("stick-19", "rival.npz", "twenty-one", decks=None)
    assert cli(sweep).is_error("other opponents")
    assert cli(f"{train} --resume").is_error("other opponents")
    assert cli("train --resume --out run --rule opponents=stick-19").is_error("opponents")
    twentyone.save_policy("stick-12", "rival.npz", "twenty-one", decks=None)
    assert len(cli(sweep).json["skipped"]) == 1
    assert cli(f"{train} --resume").status == 0


@pytest.mark.parametrize("litter", [".DS_Store", "Thumbs.db", "desktop.ini"])
def test_a_file_managers_litter_counts_for_nothing(litter, cli):
    for folder in (SWEPT, Path("run")):
        folder.mkdir(parents=True)
        (folder / litter).write_bytes(b"\0\0\0\1Bud1")
    assert (cli(SWEEP).status, cli("train classic --steps 1000 --out run").status) == (0, 0)
    assert (SWEPT / "result.json").exists() and (SWEPT / litter).exists()


class Trap:
    def __reduce__(self):
        return os.mkdir, ("code-was-run",)


def trapped(model):
    """A saved model with a pickle in its settings that leaves a mark when it is loaded."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(model)) as old, zipfile.ZipFile(copy, "w") as new:
        trap = {"trap": {":type:": "", ":serialized:": base64.b64encode(pickle.dumps(Trap())).decode()}}
        for name in old.namelist():
            new.writestr(name, json.dumps(json.loads(old.read(name)) | trap) if name == "data" else old.read(name))
    return copy.getvalue()


def test_only_a_zip_that_the_user_names_is_unpickled(cli):
    small = {"rules": {"decks": None}, "steps": 4096, "tables": 64}
    model = twentyone.train("twenty-one", "maskable-ppo", out="deep", **small)
    Path("deep/model.zip").write_bytes(trapped(Path("deep/model.zip").read_bytes()))
    Path("deep/policy.npz").unlink()
    assert cli("evaluate twenty-one deep --json").json["value"] == pytest.approx(model.result["value"])

    Path("deep/result.json").unlink()
    for checkpoint in model.checkpoints():
        arrays = archives.read_arrays(checkpoint)
        archives.write_arrays(checkpoint, {"model": np.frombuffer(trapped(arrays["model"].tobytes()), np.uint8)})
    assert model.checkpoints() and cli("train --resume --out deep").status == 0
    Path("deep/model.zip").write_bytes(trapped(Path("deep/model.zip").read_bytes()))

    twentyone.train("twenty-one", out="run", steps=1000, rules={"decks": None})
    shutil.copy("deep/model.zip", "run/opponents.npz")
    Path("run/result.json").unlink()
    saved = json.loads(Path("run/run.json").read_text())
    for opponents in ("deep/model.zip", ["dealer", "deep/model.zip"], "deep", "opponents.npz"):
        Path("run/run.json").write_text(json.dumps(saved | {"rules": saved["rules"] | {"opponents": opponents}}))
        for line in ("evaluate twenty-one run", "report run", "train --resume --out run"):
            assert cli(line).is_error(), (opponents, line)
    assert not Path("code-was-run").exists()
    assert cli("evaluate twenty-one deep/model.zip --rule decks=none").status == 0
    assert Path("code-was-run").exists()
