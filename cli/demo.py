"""`twentyone demo`."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..core.errors import InputError, MissingExtra, check_number, check_whole, require
from . import options

if TYPE_CHECKING:
    from ..evaluations.reports.findings import Findings

_BLACKJACK_STEPS = {"q-learning": 40_000_000, "model-based": 300_000_000, "maskable-ppo": 2_000_000}
_DOWN_STEPS = {"q-learning": 6_000_000, "maskable-ppo": 400_000}
_UP_STEPS = {"q-learning": 12_000_000, "maskable-ppo": 500_000}
_CARD_DOWN, _CARD_UP = {"players": 4}, {"players": 4, "dealer_upcard": True}
GAMES: dict[str, tuple[str, str, dict[str, Any], dict[str, int]]] = {
    "blackjack": ("Blackjack", "blackjack", {"ledger": False}, _BLACKJACK_STEPS),
    "twenty-one-face-down": ("Twenty-One, dealer's card down", "twenty-one", _CARD_DOWN, _DOWN_STEPS),
    "twenty-one-face-up": ("Twenty-One, dealer's card up", "twenty-one", _CARD_UP, _UP_STEPS),
}
"""For each prefix of the demo's files: a title, the game's name, its rules, and each algorithm's training steps."""
_BUILT_IN = {"stick-17 (the documented rule)": "stick-17", "random": "random", "optimal": "optimal"}
_WIDTH = 100


def _train(job: dict[str, Any]) -> None:
    from ..training.runner import train

    train(**job)


def _train_side_by_side(jobs: list[dict[str, Any]]) -> None:
    from ..core.progress_bar import progress_bar
    from ..training.sweeps.backends import on_joblib

    with progress_bar(f"Training {len(jobs)} agents") as update:
        update(0, len(jobs))
        for done, (index, failure) in enumerate(on_joblib(_train, jobs, None, None), start=1):
            name = jobs[index]["out"].name
            if failure:
                raise InputError(f"{name} could not be trained: {failure}")
            update(done, len(jobs), f"{name} is done")


def _draw_charts(section: "Findings", out: Path, key: str) -> list[str]:
    """Save each policy's strategy chart, marked where it differs from hitting below 17, and return the paths."""
    from ..evaluations.figures.plots import draw_chart

    paths = []
    for result in section.ranking:
        if result.against and result.tabular_policy:
            paths.append(str(out / f"{key}-{result.name}.png"))
            draw_chart(result.tabular_policy, result.against, section.solution).save(paths[-1])
    return paths


def _print_wrapped(text: str, indent: str = "") -> None:
    print(textwrap.fill(text, min(_WIDTH, shutil.get_terminal_size((_WIDTH, 0)).columns), subsequent_indent=indent))


def _print_findings(sections: dict[str, "Findings"]) -> None:
    """Print how the agents compare with the baseline of hitting below 17. `sections` is keyed by a game's title."""
    from ..evaluations.text_table import TextTable, signed
    from .output import print_tables

    ahead = sum(len(section.clearly_ahead) for section in sections.values())
    agents = sum(len(section.agents) for section in sections.values())
    _print_wrapped(f"{ahead} of the {agents} agents clearly beat the documented rule, which is to take cards until 17.")
    print()
    rows = []
    for title, section in sections.items():
        rule, agent, best = section.documented, section.agents[0], section.ranking["optimal"]
        margin = max(result.margin or 0 for result in (rule, agent, best))
        values = signed(rule.value, 4), f"{signed(agent.value, 4)} {agent.name}", signed(best.value, 4)
        rows.append([title, *values, f"± {margin:.4f}" if margin else "exact"])
    header = ["Game", "The rule", "Best agent", "Best play", "95% interval"]
    print_tables(TextTable("Mean reward of a round", header, rows))
    _print_wrapped("Twenty-One has four players and one pack. The other three keep to the rule.")
    print("\nWhere the best agent departs most from the rule")
    for title, section in sections.items():
        against = section.agents[0].against
        if against and against.largest_change:
            _print_wrapped(f"{title}: {against.largest_change}", indent="  ")
    print()


def demo(
    out: Annotated[Path | None, Option(help="The folder for runs and pictures. By default runs/demo.")] = None,
    seed: options.Seed = 0,
    budget: Annotated[float, Option(min=1e-6, max=1000, help="Multiply the number of training steps by this.")] = 1.0,
    as_json: options.Json = False,
) -> None:
    """Train agents on both games, and compare them with the documented rule, which is to hit below 17."""
    from ..agents.adapters.wrappers.stack import UserEnv
    from ..agents.sb3 import ALGORITHMS
    from ..core.progress_bar import progress_bar
    from ..core.streams import MAX_SEED
    from ..evaluations.playground.page import write_playground
    from ..evaluations.reports.findings import findings_for
    from ..evaluations.reports.report import write_page
    from ..training.run import Run, new_folder
    from .output import json_text, note

    try:
        has_sb3 = bool(require("sb3_contrib", "sb3"))
    except MissingExtra as error:
        has_sb3 = False
        note(f"training only the tabular agents, because {error}")
    check_whole("seed", seed, 0, MAX_SEED)
    check_number("--budget", budget, 1e-6, 1000)
    out = out or new_folder("demo")

    jobs: list[dict[str, Any]] = []
    runs: dict[str, dict[str, Any]] = {key: {} for key in GAMES}
    for key, (_, game, rules, budgets) in GAMES.items():
        for algo, usual_steps in budgets.items():
            if has_sb3 or algo not in ALGORITHMS:
                run = runs[key][algo] = Run(out / f"{key}-{algo}")
                run.check_is_free()
                steps, folder = max(int(budget * usual_steps), 1), run.path.absolute()
                jobs.append({"env": game, "algo": algo, "rules": rules, "steps": steps, "seed": seed, "out": folder})
    _train_side_by_side(jobs)

    sections = {
        key: findings_for(runs[key] | _BUILT_IN, UserEnv(game, **rules), yardsticks=("random",))
        for key, (_, game, rules, _) in GAMES.items()
    }
    page, results = out / "report.html", {}
    with progress_bar("Reporting") as update:
        write_page(list(sections.values()), page, update)
    playground = write_playground(out / "playground.html")
    with progress_bar("Drawing") as update:
        for key, section in sections.items():
            against = section.agents[0].against
            results[key] = {
                "ranking": section.ranking.rows(),
                "pictures": _draw_charts(section, out, key),
                "sentences": against.sentences if against else [],
            }
            update(len(results), len(sections))

    if as_json:
        print(json_text({"folder": str(out), "report": str(page), "playground": str(playground), **results}))
    else:
        _print_findings({GAMES[key][0]: section for key, section in sections.items()})
        print(f"The report, with every agent and its chart, is {page}")
        print(f"The playground is {playground}")
        print(f"The runs and the pictures of their charts are in {out}")
