"""Each student gets their own mark, or none, and then the instructor is told."""

import csv
import json
import zipfile
from pathlib import Path

import pytest
from helpers import CHARTS

import twentyone
from twentyone.course import variant
from twentyone.evaluations.grading import autograder
from twentyone.evaluations.grading.marker import Marker
from twentyone.evaluations.grading.rosters import read_roster

MOODLE = ["Identifier", "Full name", "Email address", "Status", "Group", "Grade", "Maximum grade"]
MOODLE += ["Grade can be changed", "Last modified (submission)", "Last modified (grade)", "Feedback comments"]
GERMAN = ["ID", "Vollständiger Name", "E-Mail-Adresse", "Status", "Gruppe", "Bewertung", "Bestwertung"]
GERMAN += ["Bewertung kann geändert werden", "Zuletzt geändert (Abgabe)", "Zuletzt geändert (Bewertung)", "Feedback"]
CANVAS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab 4 (7004)"]
POSSIBLE = ["    Points Possible", "", "", "", "", "10.00"]
ALPHA = ["Alpha, Student", "1101", "S01", "alpha@example.edu", "A", ""]
BETA = ["Beta, Student", "1102", "S02", "beta@example.edu", "A", ""]
BEST = (CHARTS / "plain.csv").read_bytes()
ALPHAS = {"alphastudent_1101_5550_lab4.csv": BEST}


def saved(policy, env="blackjack", **rules):
    return twentyone.save_policy(policy, "saved.npz", env, **rules).read_bytes()


def write_rows(rows, delimiter=",", encoding="utf-8"):
    with open("roster.csv", "w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def rows_of(name, delimiter=","):
    return list(csv.reader(Path("out", name).read_text("utf-8-sig").splitlines(), delimiter=delimiter))


def gradebook(column):
    header, *rows = rows_of("gradebook.csv")
    return {row[header.index("id")]: row[header.index(column)] for row in rows}


@pytest.fixture
def grade(cli):
    def grade(files, roster=None, flags="", **how):
        with zipfile.ZipFile("download.zip", "w") as download:
            for name, content in files.items():
                download.writestr(name, content)
        if roster:
            write_rows(roster, **how)
            flags += " --roster roster.csv"
        return cli(f"grade blackjack download.zip --lab 4 --out out {flags}")

    return grade


def participant(number, group, most="100.00", word="Participant "):
    when = "Friday, 6 March 2026, 8:10 AM"
    return [f"{word}{number}", f"Student {number}", "", "Submitted", group, "", most, "Yes", when, "-", ""]


@pytest.mark.parametrize(("header", "word"), [(MOODLE, "Participant "), (GERMAN, "Teilnehmer/in")], ids=["en", "de"])
@pytest.mark.parametrize(
    ("group", "folder"),
    [("Red", "Red_1"), ("Team 2: Blue", "Team 2 Blue_1"), ("R&D_1's", "RD 1s_1"), ("Default group", "Default group_0")],
)
def test_a_groups_number_is_not_a_participants(grade, header, word, group, folder):
    roster = [header, *(participant(n, name, "20", word) for n, name in ((1, "Idle"), (11, group), (12, group)))]
    grade({f"{folder}_assignsubmission_file/lab4.csv": BEST}, roster)
    assert [row[5] for row in rows_of("moodle-upload.csv")[1:]] == ["", "20.00", "20.00"]


def test_a_group_that_is_not_on_the_worksheet_gives_nobody_a_mark(grade):
    roster = [MOODLE, participant(1, "Idle"), participant(2, "Red"), participant(3, "")]
    folders = ("Renamed_1", "Red_7", "Default group_0")
    grade({f"{folder}_assignsubmission_file/lab4.csv": BEST for folder in folders}, roster)
    assert [row[5] for row in rows_of("moodle-upload.csv")[1:]] == ["", "100.00", "100.00"]
    assert gradebook("notes")["1 in the download"] == "not on the roster"
    assert grade({"Renamed_1_assignsubmission_file/lab4.csv": BEST}, roster).is_error("Renamed", "roster")


def test_groups_whose_names_are_cleaned_alike_get_no_mark(grade):
    grade({"AB_7_assignsubmission_file/lab4.csv": BEST}, [MOODLE, participant(1, "A:B"), participant(2, "A/B")])
    assert all("whose work is whose" in reason for reason in gradebook("reason").values())


def test_blind_marking_in_moodle(grade):
    grade({"Participant_3_assignsubmission_file/lab4.csv": BEST}, [MOODLE, participant(3, "")])
    assert gradebook("points") == {"3": "100"}


STUDENT_3 = {"Student 3_3_assignsubmission_file/lab4.csv": BEST}


def without(heading, rows):
    column = rows[0].index(heading)
    return [row[:column] + row[column + 1 :] for row in rows]


def test_a_locked_moodle_grade_is_left_alone(grade):
    locked = [cell.replace("Yes", "No") for cell in participant(3, "")]
    assert "Participant 3 is locked" in grade(STUDENT_3, [MOODLE, locked]).err
    assert rows_of("moodle-upload.csv") == [MOODLE, locked]


def test_a_moodle_worksheet_gets_a_column_for_feedback_only_in_english(grade):
    grade(STUDENT_3, without("Feedback comments", [MOODLE, participant(3, "")]))
    header, row = rows_of("moodle-upload.csv")
    assert (header, row[5], row[-1]) == (MOODLE, "100.00", "Regret 0.000000. You made no mistakes.")
    grade(STUDENT_3, without("Feedback", [GERMAN, participant(3, "")]))
    header, row = rows_of("moodle-upload.csv")
    assert (header, row[5], row[-1]) == (GERMAN[:-1], "100.00", "-")


@pytest.mark.parametrize(("heading", "words"), [("Grade", "no column Grade"), ("Maximum grade", "no Maximum grade")])
def test_a_moodle_worksheet_with_no_place_or_scale_for_marks_gives_no_upload(grade, heading, words):
    assert words in grade(STUDENT_3, without(heading, [MOODLE, participant(3, "")])).err
    assert gradebook("points") == {"3": "100"} and not Path("out/moodle-upload.csv").exists()


@pytest.mark.parametrize(
    ("roster", "flags", "words"),
    [
        ([CANVAS, POSSIBLE, ALPHA[:4]], "", "rows of different lengths"),
        ([["name"], ["Student Alpha"]], "", "lists nobody"),
        ([["id"], ["1101"]], "--column Lab", "is for a roster from Canvas"),
    ],
)
def test_bad_rosters(grade, roster, flags, words):
    assert grade(ALPHAS, roster, flags).is_error(words)


def test_a_canvas_groups_other_members_are_not_said_to_have_handed_in_nothing(grade):
    grade({"redteam_1101_5550_lab4.csv": BEST}, [CANVAS, POSSIBLE, ALPHA, BETA])
    assert "group's work under one member's id" in Path("out", gradebook("page")["1102"]).read_text().replace(
        "&#39;", "'"
    )
    grade(ALPHAS, [CANVAS, POSSIBLE, ALPHA, BETA])
    assert gradebook("reason")["1102"] == "handed in nothing"


@pytest.mark.parametrize("own_name", ["try_LATE_2_3_final", "LATE_1102_5551_x", "1102_5551_x"])
def test_a_students_own_file_name_may_look_like_canvas_fields(grade, own_name):
    grade({f"alphastudent_1101_5550_{own_name}.csv": BEST}, [CANVAS, POSSIBLE, ALPHA, BETA])
    assert (gradebook("points"), gradebook("late")["1101"]) == ({"1101": "100", "1102": ""}, "no")


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [["Marks, spring term"], [], *rows],
        lambda rows: [["sep=;"], *rows],
        lambda rows: [[heading.upper() for heading in rows[0]], *rows[1:]],
        lambda rows: [row[::-1] for row in rows],
        lambda rows: [rows[0], *rows[:0:-1]],
    ],
    ids=["title", "sep", "capitals", "columns reversed", "rows reversed"],
)
def test_a_roster_as_a_spreadsheet_leaves_it(grade, change, delimiter):
    grade(ALPHAS, change([CANVAS, POSSIBLE, ALPHA]), delimiter=delimiter)
    header, *rows = rows_of("canvas-upload.csv", delimiter)
    assert (header[:5], rows) == (CANVAS[:5], [POSSIBLE, [*ALPHA[:5], "10.00"]])
    worksheet = change([MOODLE, participant(3, "", "100")])
    grade({"Student 3_3_assignsubmission_file/lab4.csv": BEST}, worksheet, delimiter=delimiter)
    assert dict(zip(*rows_of("moodle-upload.csv", delimiter), strict=True))["Grade"] == "100.00"


@pytest.mark.parametrize(("most", "mark"), [("20", "20.00"), ("7,5", "7,50"), ("1,000.00", "1000.00")])
def test_points_possible_is_the_scale(grade, most, mark):
    grade(ALPHAS, [CANVAS, [*POSSIBLE[:5], most], ALPHA])
    assert rows_of("canvas-upload.csv")[2][5] == mark


def test_points_possible_is_found_with_any_spacing(grade):
    grade(ALPHAS, [CANVAS, ["\xa0points\xa0 possible", *POSSIBLE[1:]], ALPHA])
    assert rows_of("canvas-upload.csv")[2][5] == "10.00"


@pytest.mark.parametrize("most", ["0.00", "", "1,000", None])
def test_the_scale_is_never_guessed(grade, most):
    outcome = grade(ALPHAS, [CANVAS, *([] if most is None else [[*POSSIBLE[:5], most]]), ALPHA])
    assert "Points Possible" in outcome.err and not Path("out/canvas-upload.csv").exists()


@pytest.mark.parametrize(
    ("heading", "mark", "is_written"),
    [
        ("Lab 1 (7001)", "8.50", False),
        ("Lab 1 (7001)", "", False),
        ("Essay (7002)", "8.50", False),
        ("Lab 4 quiz (7003)", "8.50", False),
        ("Lab 4 (7004)", "8.50", True),
        ("Temporal differences (7004)", "", True),
    ],
)
def test_another_assignments_marks_are_not_written_over(grade, heading, mark, is_written):
    outcome = grade(ALPHAS, [[*CANVAS[:5], heading], POSSIBLE, ALPHA, [*BETA[:5], mark]])
    assert (Path("out/canvas-upload.csv").exists(), "--column" in outcome.err) == (is_written, not is_written)
    outcome = grade(ALPHAS | {"betastudent_1102_5551_lab4.csv": BEST}, flags="--roster roster.csv")
    assert (Path("out/canvas-upload.csv").exists(), "--column" in outcome.err) == (is_written, not is_written)


def test_grading_again_leaves_no_old_mark_and_takes_nothing_else(grade):
    grade(ALPHAS, [CANVAS, POSSIBLE, ALPHA])
    Path("out/pages/index.html").write_text("<title>My course</title>")
    grade(ALPHAS)
    left = {path.name for path in Path("out").rglob("*.*")}
    assert left == {"gradebook.csv", "alphastudent 1101.html", "alphastudent 1101.txt", "index.html"}


def test_the_outputs_are_tried_before_the_class_is_marked(grade, monkeypatch):
    Path("out/pages/alphastudent 1101.html").mkdir(parents=True)
    monkeypatch.delattr(Marker, "mark")
    assert grade(ALPHAS).is_error("alphastudent 1101.html is a folder")


def test_a_variant_follows_the_student_to_gradescope_and_holds_for_their_group(grade):
    people = "submission_1:\n  :submitters:\n  - :sid: S01\n  - :sid: S02\n"
    files = {"submission_1/lab4.npz": saved("optimal", **variant(4, "k", 1102)), "submission_metadata.yml": people}
    grade(files, [CANVAS, POSSIBLE, ALPHA, BETA], "--key k")
    assert gradebook("points") == {"S01": "100", "S02": "100"}
    assert "roster" in grade(files, flags="--key k").err and gradebook("points") == {"S01": "", "S02": ""}


def test_work_for_other_rules_gets_no_mark_that_those_rules_may_have_cost(grade):
    files = {
        "variant.npz": saved("optimal", **variant(4, "k", 1101)),
        "textbook.npz": saved("optimal", "classic"),
        "good.npz": saved("optimal", max_hands=1, insurance="none"),
        "bad.npz": saved("random", max_hands=1, insurance="none"),
    }
    grade(files)
    assert gradebook("points") == {"variant": "", "textbook": "100", "good": "100", "bad": "0"}
    assert "other rules" in gradebook("reason")["variant"] and "max_hands=1" in gradebook("notes")["bad"]
    Path("strict.toml").write_text("[[band]]\nmax_regret = 0.001\npoints = 10")
    grade(files, flags="--rubric strict.toml")
    assert gradebook("points") == {"variant": "", "textbook": "", "good": "", "bad": "0"}


def test_the_autograder_finds_the_variant_and_scales_to_gradescopes_points(cli):
    write_rows([CANVAS, POSSIBLE, ALPHA, BETA])
    Path("root/submission").mkdir(parents=True)
    Path("root/submission/lab4.npz").write_bytes(saved("optimal", **variant(4, "k", 1101)))
    about = {"users": [{"name": "Student Alpha", "email": "Alpha@example.edu"}], "assignment": {"total_points": "20.0"}}
    Path("root/submission_metadata.json").write_text(json.dumps(about))
    for flags, score, words in (("--roster roster.csv", 20, "Points: 20 out of 20"), ("", 0, "made for other rules")):
        assert ("--roster" in cli(f"autograder --lab 4 --key k {flags}").err) == (not flags)
        zipfile.ZipFile("autograder.zip").extractall("source", [autograder.SETTINGS, autograder.RUBRIC])
        results = autograder.results(Path("source"), Path("root"))
        assert (results["score"], results["tests"][0]["max_score"]) == (score, 20)
        assert words in results["tests"][0]["output"]


def test_the_autograders_scripts_have_unix_line_ends_from_any_clone(cli, monkeypatch):
    for name in ("setup.sh", "run_autograder.sh"):
        Path(name).write_bytes(Path(autograder.__file__).with_name(name).read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setattr(autograder, "__file__", str(Path("autograder.py").resolve()))
    cli("autograder --lab 4")
    assert not any(b"\r" in zipfile.ZipFile("autograder.zip").read(name) for name in ("setup.sh", "run_autograder"))


@pytest.mark.parametrize("name", ["Muñoz", "Søren", "João", "Zoë"])
def test_a_small_roster_from_windows_keeps_its_accents(cli, name):
    write_rows([["id", "name"], ["1", name]], encoding="cp1252")
    assert read_roster(Path("roster.csv")).people()[0].name == name
    assert "is not Unicode, and is read as Windows-125" in cli("variants --lab 4 --key k --roster roster.csv").err
