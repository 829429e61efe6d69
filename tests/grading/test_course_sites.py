"""Grading a class as Canvas, Moodle and Gradescope hand it over."""

import csv
import io
import json
import os
import shutil
import stat
import subprocess
import sys
import unicodedata
import zipfile
from pathlib import Path

import pytest
from helpers import CHARTS, DATA, OPTIMUM, slow

import twentyone
from twentyone.course import variant

LMS = DATA / "lms"
EXPECTED = json.loads((LMS / "expected.json").read_text())
ROSTERS = {
    "canvas.zip": "canvas-roster.csv",
    "moodle.zip": "moodle-worksheet.csv",
    "gradescope.zip": "canvas-roster.csv",
}
BEST, DEALERS = (CHARTS / "plain.csv").read_bytes(), -0.056746302


def table(path, delimiter=","):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig")), delimiter=delimiter))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def saved(policy, env="blackjack", **rules):
    return twentyone.save_policy(policy, "saved.npz", env, **rules).read_bytes()


@pytest.fixture
def graded(cli):
    def grade(download, flags="", game="blackjack"):
        if isinstance(download, dict):
            Path("class.zip").write_bytes(zipped(download))
            download = "class.zip"
        grade.outcome = cli(f"grade {game} {download} --out out {flags}")
        assert grade.outcome.status == 0, grade.outcome.err
        return {row["id"]: row for row in table("out/gradebook.csv")}

    return grade


def values(rows):
    return {student: round(float(row["value"]), 9) if row["value"] else None for student, row in rows.items()}


@pytest.mark.parametrize("packing", ["as it comes", "unzipped", "zipped again on a Mac"])
@pytest.mark.parametrize("name", EXPECTED)
def test_the_sample_classes(graded, name, packing):
    download, archive = LMS / name, zipfile.ZipFile(LMS / name)
    if packing == "unzipped":
        archive.extractall(download := "class")
    elif packing != "as it comes":
        download = {unicodedata.normalize("NFD", f"Lab 4/{one}"): archive.read(one) for one in archive.namelist()}
    rows = graded(download, f"--roster {LMS / ROSTERS[name]}")
    assert rows.keys() == EXPECTED[name].keys()
    for student, wanted in EXPECTED[name].items():
        row = rows[student]
        assert (row["student"], bool(row["reason"])) == (wanted["name"], wanted["value"] is None)
        assert values(rows)[student] == (wanted["value"] and round(wanted["value"], 9))
        assert (row["late"] == "yes") == wanted.get("late", False)
        assert all(file in row["file"] for file in wanted.get("files", ()))
        assert wanted["name"] in Path("out", row["page"]).read_text()


def test_canvas_gets_its_own_layout_back_and_no_mark_is_blanked(graded):
    rows = list(csv.reader((LMS / "canvas-roster.csv").read_text().splitlines()))
    rows[1][6], rows[3][6], rows[4][6] = "20.00", "7.50", "EX"  # the maximum, Delta, who cannot be graded, and Echo
    rows.append(["Student, Test", "1199", *[""] * 13])
    Path("roster.csv").write_text("\n".join(";".join(row).replace(".", ",") for row in rows), "utf-8-sig")
    assert "1199" not in graded(LMS / "canvas.zip", "--roster roster.csv")
    upload = table("out/canvas-upload.csv", ";")
    assert list(upload[0]) == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab 4 (7004)"]
    marks = {row["ID"]: row["Lab 4 (7004)"] for row in upload}
    assert [marks[one] for one in ("", "1102", "1101", "1105", "1106", "1107", "1108")] == [
        "20,00",
        "20,00",
        "10,00",
        "0,00",
        "7,50",
        "EX",
        "",
    ]


def test_a_doubtful_column_is_not_guessed(graded, cli):
    text = (LMS / "canvas-roster.csv").read_text()
    Path("roster.csv").write_text(
        "\n".join(
            line.replace("Section 1,100.00", "Section 1,").replace("Section 1,85.00", "Section 1,")
            for line in text.splitlines()
        )
    )
    graded(LMS / "canvas.zip", "--roster roster.csv")
    assert ("--column" in graded.outcome.err, Path("out/canvas-upload.csv").exists()) == (True, False)
    for flags, heading in (("--lab 4", "Lab 4 (7004)"), ("--column 'lab 1'", "Lab 1 (7001)")):
        graded(LMS / "canvas.zip", f"--roster roster.csv {flags}")
        assert heading in table("out/canvas-upload.csv")[0]
    assert cli(f"grade blackjack {LMS / 'canvas.zip'} --roster roster.csv --column Quiz").is_error("Lab 4 (7004)")
    assert cli(f"grade blackjack {LMS / 'moodle.zip'} --roster roster.csv").is_error("from Moodle", "from Canvas")


@pytest.mark.parametrize("language", ["English", "German"])
def test_moodle_gets_its_worksheet_back_with_feedback(graded, language):
    rows = list(csv.reader((LMS / "moodle-worksheet.csv").read_text("utf-8-sig").splitlines()))
    rows[6][4], rows[1][9] = "55.00", "See me."
    if language == "German":
        rows[0] = [f"Spalte {number}" for number in range(10)]
        rows = [[row[0].replace("Participant ", "Teilnehmer/in"), *row[1:]] for row in rows]
    with open("sheet.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    graded(LMS / "moodle.zip", "--roster sheet.csv")
    back = list(csv.reader(Path("out/moodle-upload.csv").read_text("utf-8-sig").splitlines()))
    assert [row[4] for row in back[1:]] == ["50.00", "100.00", "50.00", "50.00", "0.00", "55.00", "50.00", ""]
    assert [row[:4] + row[5:9] for row in back] == [row[:4] + row[5:9] for row in rows]
    assert back[1][9].startswith("See me. Regret 0.02") and "handed in nothing" in back[8][9]


def test_names_in_canvas_files(graded):
    rows = graded(
        {
            "one_2001_90001_2026_03_chart.csv": BEST,
            "o_two_3_LATE_2002_90002_chart.csv": BEST,
            "group_7_2003_90003_chart.csv": BEST,
            "typed_2004_text.html": "my answer",
            "LATE_anon_xK2p9_90005_chart.csv": BEST,
            **{
                f"three_2005_9001{n}_{one.stem}-1.csv": one.read_bytes()
                for n, one in enumerate((CHARTS / "three-files").iterdir())
            },
            "readme.txt": "nobody's",
        }
    )
    assert values(rows) == dict.fromkeys(["2001", "2002", "2003", "anon_xK2p9", "2005"], OPTIMUM) | {"2004": None}
    assert [student for student, row in rows.items() if row["late"] == "yes"] == ["2002", "anon_xK2p9"]
    assert "readme.txt" in graded.outcome.err


def test_moodles_other_layouts_and_what_counts(graded):
    dealer = saved("dealer")
    files = {
        "_file_/deep/er/lab4.npz": dealer,
        "_file_chart.csv": BEST,
        "_onlinetext/onlinetext.html": "text",
        "_file/a.zip": zipped({"b.zip": zipped({"chart.csv": BEST, "notes.txt": "I used Q-learning.\nIt was fun."})}),
        "_file/b.zip": zipped({"policy.npz": dealer, "chart.csv": BEST}),
        "_file/c.zip": zipped({"one.npz": dealer, "two.npz": saved("stick-17")}),
        "_file/d.zip": zipped({"one.npz": dealer, "two.npz": saved("optimal")}),
        "_file/e.zip": zipped({"one.npz": dealer, "two.npz": dealer[:500]}),
        "_file/f.zip": zipped(
            {f"run/{one.name}": one.read_bytes() for one in (DATA / "formats" / "run-1").iterdir()}
            | {"run/q_values.npz": b"x"}
        ),
    }
    rows = graded(
        {
            f"<b>{n}</b> =A1_{n}_assignsubmission{name}".replace("/b>", "b>"): data
            for n, (name, data) in enumerate(files.items())
        }
    )
    assert list(values(rows).values())[:8] == [DEALERS, OPTIMUM, None, OPTIMUM, DEALERS, DEALERS, None, None]
    assert ("two different policies" in rows["6"]["reason"], rows["8"]["status"]) == (True, "graded")
    assert "<b>" not in Path("out", rows["0"]["page"]).read_text().split("</h1>")[0]


def test_gradescopes_groups_and_odd_metadata(graded):
    metadata = """---
submission_1:
  :submitters:
  - {":name": One, ":sid": 0123}
  - {":name": Two, ":email": two@example.edu}
  :history:
  - :submitters:
    - {":name": Gone, ":sid": '9'}
...
submission_2:
  :submitters:
  - {":name": Three, ":sid": '77'}
"""
    rows = graded({"submission_metadata.yml": metadata, "submission_1/chart.csv": BEST, "submission_3/chart.csv": BEST})
    assert values(rows) == {"0123": OPTIMUM, "two@example.edu": OPTIMUM, "77": None, "submission_3": OPTIMUM}


def test_a_download_is_found_inside_another_zip(graded):
    assert values(graded({"inner.zip": zipped({"a_1_11_lab.csv": BEST})})) == {"1": OPTIMUM}


def test_a_download_that_cannot_be_read_is_refused(cli):
    Path("class.zip").write_bytes(zipped({"submission_metadata.yml": "[", "submission_1/chart.csv": BEST}))
    assert cli("grade blackjack class.zip").is_error("submission_metadata.yml is damaged")
    assert cli("grade blackjack missing").is_error("not a folder of submissions")


def test_a_link_in_a_zip_is_not_followed(graded):
    link = zipfile.ZipInfo("ada.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    rows = graded({link: "bob.csv", "bob.csv": BEST})
    assert values(rows) == {"ada": None, "bob": OPTIMUM} and "ada.csv is a link" in rows["ada"]["reason"]


def test_a_zip_can_neither_escape_nor_fill_the_memory(graded, tmp_path):
    nested = BEST
    for _ in range(8):
        nested = zipped({"again.zip": nested})
    bomb = zipped({"header.npy": bytes(160_000_000)})
    rows = graded(
        {
            "a_1_11_lab.zip": zipped({"../../escaped.csv": BEST, f"{tmp_path}/escaped.txt": "x"}),
            "b_2_12_lab.npz": bomb,
            "c_3_13_lab.zip": nested,
            "d_4_14_lab.zip": zipped({"chart.csv": BEST}, zipfile.ZIP_BZIP2),
            "e_5_15_lab.zip": zipped({"chart.csv": BEST})[:200],
        }
    )
    reasons = ["", "limit of 150 MB", "zips within zips", "unusual way", "cut off"]
    assert [reason in row["reason"] for reason, row in zip(reasons, rows.values(), strict=True)] == [True] * 5
    assert (values(rows)["1"], list(tmp_path.parent.rglob("escaped*"))) == (OPTIMUM, [])


def test_lab_6_is_marked_on_nash_conv(graded, cli):
    files = {f"{name}.npz": saved(name, "twenty-one", decks=None) for name in ("equilibrium", "optimal")}
    rows = graded(files, "--lab 6", "twenty-one")
    assert (rows["equilibrium"]["points"], rows["optimal"]["points"]) == ("100", "0")
    assert float(rows["optimal"]["nash_conv"]) == pytest.approx(0.031, abs=0.001)
    assert cli("grade blackjack class.zip --lab 6").is_error("played at twenty-one")


def test_each_student_is_marked_on_their_own_variant(graded, cli):
    roster = LMS / "canvas-roster.csv"
    listed = cli(f"variants --lab 4 --key secret --roster {roster} --json").json["variants"]
    assert listed["1101"] == variant(4, "secret", 1101) != variant(4, "another", 1101)
    assert len({row["line"] for row in table("variants.csv")}) == 8
    own = saved("optimal", **listed["1101"])
    rows = graded({"a_1101_1_x.npz": own, "b_1102_2_x.npz": own, "c_1103_3_x.csv": BEST}, "--lab 4 --key secret")
    assert [row["points"] for row in rows.values()] == ["100", "", "0"]
    assert "made for other rules than this student's variant: " in rows["1102"]["reason"]
    assert cli(f"variants --lab 2 --key secret --roster {roster}").is_error("no variants")


@pytest.mark.parametrize(
    ("hand_in", "score", "words"), [("plain.csv", 100, "no mistakes"), slow("refuse-conflict.csv", 0, "could not")]
)
@pytest.mark.integration
def test_the_autograder_on_a_made_up_folder(cli, tmp_path, hand_in, score, words):
    assert cli("autograder --lab 4 --out lab4.zip").status == 0
    root, archive = tmp_path / "autograder", zipfile.ZipFile("lab4.zip")
    assert {"setup.sh", "run_autograder"} < set(archive.namelist())
    assert not [name for name in archive.namelist() if "solutions" in name]
    archive.extractall(root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    (root / "submission").mkdir()
    shutil.copy(CHARTS / hand_in, root / "submission")
    (root / "submission" / "numpy.py").write_text("raise SystemExit('run')")
    (root / "submission_metadata.json").write_text(json.dumps({"users": [{"name": "Student One", "sid": "S1"}]}))
    subprocess.run(
        ["bash", root / "run_autograder"],
        check=True,
        cwd=root / "submission",
        env=os.environ | {"PYTHON": sys.executable},
    )
    results = json.loads((root / "results" / "results.json").read_text())
    assert (results["score"], words in results["tests"][0]["output"]) == (score, True)


@pytest.mark.parametrize("name", ["canvas-roster.csv", "moodle-worksheet.csv"])
def test_a_blank_line_or_a_point_after_an_id_changes_nobodys_variant(name, cli):
    Path("saved.csv").write_text((LMS / name).read_text("utf-8").replace(",1101,", ",1101.0,") + "  \n", "utf-8")
    first, again = (cli(f"variants --lab 4 --key k --roster {path} --json").json for path in (LMS / name, "saved.csv"))
    assert first == again


def test_a_moodle_worksheet_with_a_row_added_is_not_read_by_other_ids(cli):
    Path("saved.csv").write_text((LMS / "moodle-worksheet.csv").read_text("utf-8") + "Total,12\n", "utf-8")
    assert cli("variants --lab 4 --key k --roster saved.csv").is_error("participant's number")
