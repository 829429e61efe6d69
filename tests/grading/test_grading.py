import csv
import pickle
import shutil
import zipfile
from pathlib import Path

import pytest
from helpers import CHARTS

import twentyone


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def gradebook(folder="marks"):
    return {
        row["student"]: row for row in csv.DictReader(Path(folder, "gradebook.csv").read_text("utf-8-sig").splitlines())
    }


@pytest.fixture
def submissions(tmp_path):
    folder = tmp_path / "class"
    shutil.copytree(CHARTS / "three-files", folder / "student 1")
    shutil.copy(CHARTS / "plain.csv", folder / "étudiante 2.csv")
    twentyone.save_policy("dealer", folder / "=SUM(A1).npz")
    twentyone.save_policy("optimal", folder / "student 4" / "policy.npz")
    (folder / "student 4" / "lab.py").write_text("open('sprung', 'w')")
    (folder / ".DS_Store").write_text("litter")
    return folder


def test_a_class_is_graded_and_broken_files_stop_nobody(cli, submissions):
    (submissions / "code.py").write_text("open('sprung', 'w')")
    (submissions / "pickle.pkl").write_bytes(pickle.dumps(Trap()))
    (submissions / "empty.csv").touch()
    (submissions / "link.csv").symlink_to(submissions / "étudiante 2.csv")
    twentyone.save_policy("dealer", submissions / "wrong game.npz", "twenty-one")
    with zipfile.ZipFile(submissions / "model.zip", "w") as archive:
        archive.writestr("policy.pth", pickle.dumps(Trap()))
    assert len(cli("grade blackjack class --out marks --json").json["grades"]) == 10

    rows = gradebook()
    assert Path("marks/gradebook.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [rows[name]["points"] for name in ("student 1", "étudiante 2", "'=SUM(A1)", "student 4")] == [
        "100",
        "100",
        "0",
        "100",
    ]
    assert float(rows["'=SUM(A1)"]["regret"]) == pytest.approx(0.056746302 - 0.004164803)
    assert (
        "hard 14 v 6" in Path("marks", rows["'=SUM(A1)"]["feedback"]).read_text()
        or "hard 16" in Path("marks", rows["'=SUM(A1)"]["feedback"]).read_text()
    )
    reasons = {
        "code": "never run",
        "pickle": "pickle",
        "empty": "empty",
        "link": "link",
        "wrong game": "for twenty-one",
        "model": "can run code",
    }
    for name, reason in reasons.items():
        assert (rows[name]["points"], reason in rows[name]["reason"]) == ("", True)
    assert not Path("sprung").exists()


def test_a_variant_and_a_rubric(cli, submissions):
    Path("rubric.toml").write_text(
        "otherwise = 1\n[[band]]\nmax_regret = 0.01\npoints = 7\n[[band]]\nmax_regret = 0\npoints = 10"
    )
    cli("grade blackjack class --out marks --rubric rubric.toml --rule surrender=any")
    assert [row["points"] for row in gradebook().values()] == ["1", "7", "7", "7"]


def test_students_whose_names_collide_each_get_feedback(cli, submissions):
    shutil.copy(CHARTS / "plain.csv", submissions / "Student 1.csv")
    grades = cli("grade blackjack class --out marks --json").json["grades"]
    assert len({grade["feedback"].lower() for grade in grades}) == len(list(Path("marks/feedback").iterdir())) == 5


@pytest.mark.parametrize(
    ("rubric", "word"),
    [
        ("[[band]]\nmax_regert = 1\npoints = 1", "did you mean 'max_regret'"),
        ("[[band]]\nmax_regret = 1", "points"),
        ("otherwise = 3", "[[band]]"),
        ("otherwise = 3\n[[band]]\nmax_regret = 1\npoints = 1", "no more than"),
        ("[[band", "not valid TOML"),
    ],
)
def test_bad_rubrics(cli, submissions, rubric, word):
    Path("rubric.toml").write_text(rubric)
    assert cli("grade blackjack class --rubric rubric.toml").is_error(word)


def test_a_game_with_no_exact_regret_is_refused(cli, submissions):
    assert cli("grade shoe class").is_error("no exact regret")
