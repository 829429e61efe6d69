"""The marks that the labs' own solutions earn, seed after seed: python benchmarks/labs.py [SEEDS] [LAB ...]

Twenty seeds take about an hour of one core. Labs 1 and 6 use no chance, and are run once.
"""

import ast
import io
import re
import sys
import tempfile
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path

from measuring import report

from twentyone.course.__main__ import SOLUTIONS
from twentyone.envs.common.factory import make_env
from twentyone.evaluations.grading.gradebook import Grade, grade_class
from twentyone.evaluations.grading.labs import LABS, Lab
from twentyone.evaluations.grading.marker import Marker
from twentyone.evaluations.grading.rubric import read_rubric

SEED = re.compile(r"(seed=|seed\(|default_rng\(|SEED = )0")
ASIDE = re.compile(r"checks\.|surfaces\(|plot_chart\(|ordinary_error|twentyone\.train\(|batches|noisy")
"""Statements that have no part in what is handed in."""


def grade_solution(lab: Lab, seed: int) -> Grade:
    """Run a lab's solution with this seed, as far as its `save_policy`, and grade the file that it hands in."""
    text = SEED.sub(rf"\g<1>{seed}", next(SOLUTIONS.glob(f"lab{lab.number}*.py")).read_text())
    text = text.replace("for rule in (sarsa, q_learning, double_q)", "for rule in (q_learning,)")
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        scope: dict[str, object] = {}
        for code in map(ast.unparse, ast.parse(text).body):
            if not ASIDE.search(code):
                with suppress(NameError):
                    exec(code, scope)
            if "save_policy" in code:
                break
        marker = Marker(make_env(lab.game, **lab.rules), read_rubric(lab.rubric))
        return grade_class(marker, Path(), Path("grades")).grades[0]


def main(seeds: int = 20, *numbers: int) -> None:
    rows = []
    for lab in map(LABS.__getitem__, numbers or LABS):
        rubric = read_rubric(lab.rubric)
        grades = [grade_solution(lab, seed) for seed in range(1 if lab.number in (1, 6) else seeds)]
        scores = [getattr(grade, rubric.measure) for grade in grades]
        full = sum(grade.points == rubric.full_marks for grade in grades)
        spread = f"{min(scores):.4f} to {max(scores):.4f}"
        rows.append([str(lab.number), spread, f"{rubric.bands[0][0]:g}", f"{full} of {len(grades)}"])
        print(rows[-1], file=sys.stderr)
    report(["Lab", "The solution's regret or NashConv", "Limit for full marks", "Seeds with full marks"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
