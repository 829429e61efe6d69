"""`twentyone demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.errors import MissingExtra, check_number, check_whole, require
from . import options

_FOUR = {"players": 4}
GAMES: dict[str, tuple[str, str, dict[str, Any], dict[str, int]]] = {
    "blackjack": (
        "Blackjack",
        "blackjack",
        {},
        {"q-learning": 40_000_000, "model-based": 300_000_000, "maskable-ppo": 2_000_000},
    ),
    "twenty-one-face-down": (
        "Twenty-One, four players from one pack, the dealer's card face down",
        "twenty-one",
        _FOUR,
        {"q-learning": 6_000_000, "maskable-ppo": 400_000},
    ),
    "twenty-one-face-up": (
        "Twenty-One, four players from one pack, the dealer's card face up",
        "twenty-one",
        _FOUR | {"dealer_upcard": True},
        {"q-learning": 12_000_000, "maskable-ppo": 500_000},
    ),
}
"""Each game's title, name and rules, and the budget of each learner."""


def demo(
    out: Annotated[Path | None, typer.Option(help="The folder for runs and pictures. By default runs/demo.")] = None,
    seed: options.Seed = 0,
    budget: Annotated[float, typer.Option(min=1e-6, max=1000, help="Train for this many times the usual steps.")] = 1.0,
    as_json: options.Json = False,
) -> None:
    """Train agents on both games, and compare them with the documented rule."""
    from ..agents.sb3 import ALGORITHMS
    from ..core.streams import MAX_SEED
    from ..envs.wrapped import UserEnv
    from ..evaluations.playground.page import write_playground
    from ..evaluations.plots import draw_chart
    from ..evaluations.project import one_table
    from ..evaluations.report import write_page
    from ..training.run import Run, new_folder
    from ..training.runner import train
    from .output import curve_watcher, note, print_json, print_tables, progress

    try:
        has_sb3 = bool(require("sb3_contrib", "sb3"))
    except MissingExtra as error:
        has_sb3 = False
        note(f"training only the tabular agents, because {error}")
    check_whole("seed", seed, 0, MAX_SEED)
    check_number("--budget", budget, 1e-6, 1000)
    out, results = out or new_folder("demo"), {}
    for key, (*_, budgets) in GAMES.items():
        for algo in budgets:
            Run(out / f"{key}-{algo}").check_is_free()
    tables, fixed = [], {"stick-17 (the documented rule)": "stick-17", "random": "random", "optimal": "optimal"}
    for key, (_, game, rules, budgets) in GAMES.items():
        runs: dict[str, Any] = {}
        for algo, usual_steps in budgets.items():
            if has_sb3 or algo not in ALGORITHMS:
                with progress(f"{key}, {algo}", keep=True) as update:
                    settings: dict[str, Any] = {
                        "steps": max(int(budget * usual_steps), 1),
                        "watcher": curve_watcher(update),
                    }
                    runs[algo] = train(game, algo, seed=seed, out=out / f"{key}-{algo}", rules=rules, **settings)
        tables.append(one_table(runs | fixed, UserEnv(game, **rules), yardsticks=("random",)))
    with progress("Reporting", keep=True) as update:
        report = write_page(tables, out / "report.html", {}, update)
    playground = write_playground(out / "playground.html")

    for (key, (title, *_)), section in zip(GAMES.items(), report.sections, strict=True):
        best = section.agents[0]
        pictures, solution = [], section.solution
        for result in section.ranking:
            if result.against:
                pictures.append(out / f"{key}-{result.name}.png")
                draw_chart(result.policy, section.documented.policy, result.against, solution).save(pictures[-1])
        sentences = best.against.sentences if best.against else []
        results[key] = {
            "ranking": section.ranking.rows(),
            "pictures": list(map(str, pictures)),
            "sentences": sentences,
        }
        if not as_json:
            print_tables(section.ranking.table(title))
            if best.against and sentences:
                print_tables(best.against.story(best.name))
    if as_json:
        print_json({"folder": str(out), "report": str(out / "report.html"), "playground": str(playground), **results})
    else:
        print(f"The runs and the pictures of their charts are in {out}")
        print(f"The report is {out / 'report.html'}")
        print(f"The playground is {playground}")
