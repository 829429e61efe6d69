"""A student's feedback shows the mark that the course site gets, and can be read by a newcomer on a phone or paper."""

import csv
import json
import re
import zipfile
from datetime import date
from pathlib import Path

import pytest
from helpers import DATA

import twentyone
from twentyone.course import variant
from twentyone.evaluations.grading import autograder
from twentyone.games.policies.policy import Policy

LMS = DATA / "lms"
CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section,{}\n    Points Possible,,,,,{}\n"
MOODLE = "Identifier,Full name,Status,Group,Grade,Maximum grade,Grade can be changed,Last modified (grade)\n"
CUT_OFF = """() => [...document.querySelectorAll("td, th, p, dd, h1")].filter(one => {
    const range = document.createRange();
    range.selectNodeContents(one);
    const text = range.getBoundingClientRect();
    const isBroken = one.matches(".mistakes td") && range.getClientRects().length > 1;
    return text.left < 0 || text.right > innerWidth || isBroken;
}).map(one => one.innerText)"""


@pytest.fixture
def read(browser):
    """Opens the page whose name starts as given, at a phone's width."""
    page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)

    def read(start):
        (path,) = Path("grades/pages").glob(f"{start}*.html")
        page.goto(path.resolve().as_uri())
        return page

    yield read
    page.close()


def table(name):
    return list(csv.DictReader(Path("grades", name).read_text("utf-8-sig").splitlines()))


def text_of(start):
    (path,) = Path("grades/feedback").glob(f"{start}*.txt")
    return " ".join(path.read_text("utf-8").split())


def hand_in(name, policy="optimal", game="classic", **rules):
    twentyone.save_policy(policy, f"class/{name}.npz", game, **rules)


def rubric(*bands, otherwise=0):
    lines = (f"[[band]]\nmax_regret = {limit}\npoints = {points}\n" for limit, points in bands)
    Path("rubric.toml").write_text(f"otherwise = {otherwise}\n{''.join(lines)}")


@pytest.mark.parametrize(
    ("download", "roster", "key", "column"),
    [("canvas", "canvas-roster", "ID", "Lab 4 (7004)"), ("moodle", "moodle-worksheet", "Identifier", "Grade")],
)
def test_every_page_has_the_uploaded_mark(cli, read, download, roster, key, column):
    listed = (LMS / f"{roster}.csv").read_text("utf-8-sig")
    Path("roster.csv").write_text(re.sub(r"100\.00(?=,\(read|,Yes)", "7.25", listed), "utf-8")
    rubric((0.001, 3), (0.03, 2), otherwise=1)
    cli(f"grade blackjack {LMS / download}.zip --lab 4 --rubric rubric.toml --roster roster.csv")
    marks = {row[key].split()[-1]: row[column] for row in table(f"{download}-upload.csv") if row[key]}
    assert set(marks.values()) == {"7.25", "4.83", "2.42", ""}
    for student, mark in marks.items():
        assert read(f"* {student}").inner_text(".mark") == (f"{mark} out of 7.25" if mark else "Not graded")
        assert (f"Points: {mark} out of 7.25" if mark else "No mark is sent") in text_of(f"* {student}")


@pytest.mark.parametrize(
    ("heading", "most", "had", "shown"),
    [
        ("Lab 2 (7)", "20", "", ["Lab 2, marked on", "Points: 20 out of 20"]),
        ("Lab 2 (7)", "", "", [" Marked on", "Points: 100 out of 100"]),
        ("Lab 2 (7)", "20", "EX", ["20 out of 20", "not sent to Canvas, because you are excused"]),
        ("Essay (7)", "20", "12", [" Marked on", "Points: 100 out of 100"]),
    ],
    ids=["scaled", "no maximum", "excused", "upload given up after marking"],
)
def test_the_scale_is_the_sites_only_if_there_is_an_upload(cli, heading, most, had, shown):
    for name in ("one_1_11_lab", "two_2_12_lab", "three_3_13_lab"):
        hand_in(name)
    Path("roster.csv").write_text(f"{CANVAS.format(heading, most)}One,1,,,A,{had}\nTwo,2,,,A,\n")
    cli("grade classic class --roster roster.csv")
    assert [words for words in shown if words not in text_of("One")] == []
    assert ("you are not on its class list" in text_of("three")) == Path("grades/canvas-upload.csv").exists()


def test_a_moodle_group_with_a_late_and_a_locked_member(cli):
    hand_in("Red_7_assignsubmission_file/lab", "dealer")
    rows = "Participant 1,One,Submitted - 1 day late,Red,,10,Yes,-\nParticipant 2,Two,Submitted,Red,3,10,No,-\n"
    Path("roster.csv").write_text(MOODLE + rows)
    rubric((0.001, 100), (0.5, 50))
    assert "download it again" in cli("grade classic class --roster roster.csv --rubric rubric.toml").err
    assert all(words in text_of("One") for words in ("5 out of 10", "handed in late", "a group of 2"))
    assert "not sent to Moodle, because your grade there is locked" in text_of("Two")
    assert "The next band needs 0.001 or less." in table("moodle-upload.csv")[0]["Feedback comments"]


def test_the_page_names_the_lab_and_date_and_shows_the_rubric(cli, read):
    hand_in("best")
    hand_in("worst", "random")
    days = [date.today()]
    cli("grade classic class --lab 2")
    days.append(date.today())
    page = read("worst")
    assert any(f"Lab 2, marked on {day.day} {day:%B %Y}" in page.inner_text("body") for day in days)
    assert "The next band, for 25 out of 100, needs 0.03 or less." in page.inner_text("body")
    assert page.locator(".bands td:nth-child(2)").all_inner_texts() == ["100", "80", "50", "25", "0"]
    assert page.inner_text(".own").startswith("over 0.03")
    assert "for a bet of 1" in page.inner_text("body")
    page = read("best")
    assert "earns full marks" in page.inner_text("body") and page.inner_text(".own").startswith("0.003 or less")


def test_the_next_band_is_one_that_is_worth_more(cli):
    hand_in("one", "dealer")
    rubric((0, 10), (1e-9, 10), (0.001, 4), (0.5, 4))
    cli("grade classic class --rubric rubric.toml")
    assert "The next band, for 10 out of 10, needs 0.000000001 or less." in text_of("one")
    rubric((0.001, 0))
    cli("grade classic class --rubric rubric.toml")
    assert "Points: 0 out of 0" in text_of("one")


def test_a_regret_is_not_rounded_into_a_band_that_it_misses(cli):
    best = twentyone.solve("classic").policy
    nearly = Policy(best.game, lambda seen: (1 - 1e-7) * best(seen) + 0.5e-7, "nearly")
    hand_in("one", nearly)
    rubric((1e-9, 10), (0.001, 7))
    cli("grade classic class --rubric rubric.toml")
    assert 1e-9 < float(re.search(r"Your regret is (\d\.\d+)", text_of("one"))[1]) < 5e-7
    assert "7 out of 10" in text_of("one") and "Your costliest mistakes" in text_of("one")


def test_lab_6_explains_nash_conv_and_its_hands(cli, read):
    hand_in("one", "dealer", "twenty-one", decks=None)
    cli("grade twenty-one class --lab 6")
    text = read("one").inner_text("body")
    wanted = ("Your NashConv is 0.011853", "every player uses your policy", "chance of winning", "You are player 1 of")
    assert [words for words in wanted if words not in text or words not in text_of("one")] == []
    assert "=" not in text


def test_every_column_is_in_view_on_a_phone_and_the_page_prints_on_one_sheet(cli, read):
    hand_in("<i>" + "x" * 60, "random", "blackjack", **variant(4, "k", "<i>" + "x" * 60))
    cli("grade blackjack class --lab 4 --key k")
    page = read("")
    assert page.locator(".mistakes td").count() == 50 and page.evaluate(CUT_OFF) == []
    assert page.locator("dl.quiet dt").all_inner_texts() == page.locator(".mistakes thead th").all_inner_texts()[1:]
    assert "your own variant" in page.inner_text("body") and "=" not in page.inner_text("body")
    assert page.locator("i").count() == 0
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1


@pytest.mark.parametrize(
    ("policy", "score", "words"),
    [("dealer", 66.666667, "Points: 66.666667 out of 100"), (None, 0, "Gradescope shows a score of 0")],
)
def test_the_autograder_shows_the_score_that_it_gives(cli, policy, score, words):
    Path("root/submission").mkdir(parents=True)
    if policy:
        twentyone.save_policy(policy, "root/submission/lab2.npz", "classic")
    Path("root/submission_metadata.json").write_text(json.dumps({"assignment": {"total_points": "100.0"}}))
    rubric((0.001, 3), (0.5, 2))
    cli("autograder --lab 2 --rubric rubric.toml")
    zipfile.ZipFile("autograder.zip").extractall("source", [autograder.SETTINGS, autograder.RUBRIC])
    results = autograder.results(Path("source"), Path("root"))
    assert results["score"] == score
    assert words in results["tests"][0]["output"] and "Lab 2, marked on" in results["tests"][0]["output"]
