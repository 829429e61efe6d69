"""`twentyone demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.errors import MissingExtra, check_number, check_whole, require
from . import options

_FOUR = {"players": 4, "decks": None}
GAMES: dict[str, tuple[str, str, dict[str, Any], dict[str, int]]] = {
    "blackjack": (
        "Blackjack",
        "blackjack",
        {},
        {"q-learning": 60_000_000, "maskable-ppo": 4_000_000},
    ),
    "twenty-one-face-down": (
        "Twenty-One, four players, the dealer's card face down",
        "twenty-one",
        _FOUR,
        {"q-learning": 20_000_000, "maskable-ppo": 1_000_000},
    ),
    "twenty-one-face-up": (
        "Twenty-One, four players, the dealer's card face up",
        "twenty-one",
        _FOUR | {"dealer_upcard": True},
        {"q-learning": 30_000_000, "maskable-ppo": 1_000_000},
    ),
}
"""Each game's title, name and rules, and the budget of each learner."""


def demo(
    out: Annotated[Path | None, typer.Option(help="The folder for runs and pictures. By default runs/demo.")] = None,
    seed: options.Seed = 0,
    budget: Annotated[float, typer.Option(min=1e-6, max=1000, help="Train for this many times the usual steps.")] = 1.0,
    as_json: options.Json = False,
) -> None:
    """Train agents on both games, and compare them exactly with the documented rule."""
    from ..core.streams import MAX_SEED
    from ..evaluations.comparison import compare
    from ..evaluations.plots import plot_chart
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
    for key, (title, game, rules, budgets) in GAMES.items():
        runs: dict[str, Any] = {}
        for algo in list(budgets)[: None if has_sb3 else 1]:
            with progress(f"{key}, {algo}", keep=True) as update:
                steps = max(int(budget * budgets[algo]), 1)
                runs[algo] = train(
                    game,
                    algo,
                    seed=seed,
                    out=out / f"{key}-{algo}",
                    rules=rules,
                    steps=steps,
                    watcher=curve_watcher(update),
                )
        documented = {"stick-17 (the documented rule)": "stick-17", "random": "random", "optimal": "optimal"}
        ranking = compare(runs | documented, game, **rules)
        pictures = {name: out / f"{key}-{name}.png" for name in (*runs, "optimal")}
        for name, path in pictures.items():
            plot_chart(ranking[name].policy, game, **rules).save(path)
        results[key] = {"ranking": ranking.rows(), "pictures": list(map(str, pictures.values()))}
        if not as_json:
            print_tables(ranking.table(title))
    if as_json:
        print_json({"folder": str(out), **results})
    else:
        print(f"The runs and the pictures of their charts are in {out}")
