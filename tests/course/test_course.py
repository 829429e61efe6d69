import json
import runpy

import numpy as np
import pytest
from helpers import slow

from twentyone import InputError
from twentyone.course import checks
from twentyone.course.__main__ import SOLUTIONS, build, for_students

LABS = sorted(SOLUTIONS.glob("lab*.py"))


@pytest.mark.parametrize(
    ("lab", "share"),
    [
        *((lab, 0.02) for lab in LABS if not lab.stem.startswith(("lab2", "lab4", "lab5"))),
        *(slow(lab, share) for lab in LABS for share in (0.1, 1)),
    ],
    ids=lambda value: getattr(value, "stem", None),
)
def test_each_solution_passes_its_checks(lab, share, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TWENTYONE_BUDGET", str(share))
    runpy.run_path(str(lab))
    assert capsys.readouterr().out.count("Right:") >= lab.read_text().count("\nchecks.") >= 3


@pytest.mark.parametrize("lab", LABS, ids=lambda path: path.stem)
def test_a_students_copy_has_no_answers_and_stops_at_the_first_exercise(lab):
    text = for_students(lab.read_text())
    assert "SOLUTION" not in text and "Answers" not in text
    with pytest.raises(NotImplementedError):
        exec(text, {})


def test_the_notebooks_are_built_and_work_in_them_is_kept(tmp_path):
    paths = build(tmp_path)
    assert build(tmp_path) == paths and len(paths) == 14
    assert json.loads(paths[0].read_text())["cells"][0]["source"][0].startswith("# Lab 1")
    paths[0].write_text("my work")
    with pytest.raises(InputError, match="may hold work"):
        build(tmp_path)


@pytest.mark.parametrize(
    ("check", "attempts", "hint"),
    [
        (
            checks.action_value,
            [lambda P, v, s, a: sum(p * (r + v[n]) for p, n, r, _ in P[s][a])],
            "terminates",
        ),
        (checks.action_value, [lambda *_: None], "`return` missing"),
        (checks.value_iteration, [lambda P: np.zeros(4)], "two things"),
        (checks.ratio, [lambda steps, t, b: sum(t(s, a) / b(s, a) for s, a, _ in steps)], "Multiply"),
        (
            checks.targets,
            [lambda own, _, __, chosen: own[chosen], lambda own, *_: max(own), None],
            "not legal",
        ),
        (
            checks.masked_log_softmax,
            [lambda x, m: x.log_softmax(1).masked_fill(~m, -1e9)],
            "before the softmax",
        ),
        (
            checks.actor_critic_loss,
            [lambda p, v, r, n, t: ((e := r + ~t * n.detach() - v) ** 2 - p * e).mean()],
            "Detach",
        ),
        (checks.regret, ["dealer", "blackjack", 0.01], "On .* it plays hit, and the best is"),
    ],
)
def test_the_checks_say_what_is_wrong(check, attempts, hint):
    with pytest.raises(checks.NotYet, match=hint):
        check(*attempts)
