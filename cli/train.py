"""`twentyone train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..core.errors import InputError
from . import options

ALGORITHMS = (
    "mc, mc-es, mc-off-policy, sarsa, expected-sarsa, q-learning, double-q, model-based, fitted-q, "
    "ppo, maskable-ppo, a2c or dqn"
)


def train(
    game: Annotated[str | None, Argument(metavar="GAME", help=options.GAME_HELP)] = None,
    algo: Annotated[
        str | None, Option(help=f"{ALGORITHMS}; or your own, as my_module:MyLearner. By default q-learning.")
    ] = None,
    seed: Annotated[int | None, options.counted("The random seed. By default 0.")] = None,
    out: Annotated[Path | None, Option(help="The run folder. By default a new one under runs/.")] = None,
    steps: Annotated[
        float | None, Option(metavar="N", help="The number of environment steps to train for, such as 1e6.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A hyperparameter of the algorithm. Repeatable."),
    ] = None,
    rule: options.Rules = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings. Flags override it.")] = None,
    textbook: options.Textbook = False,
    self_play: options.SelfPlay = False,
    device: options.Device = None,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Also log the learning curve for TensorBoard.")] = False,
    resume: Annotated[bool, Option("--resume", help="Continue the run in --out from its last checkpoint.")] = False,
    as_json: options.Json = False,
) -> None:
    """Train an agent, and save its policy and learning curve in a run folder."""
    from ..agents.formats.run_folder import measure_of
    from ..core.progress_bar import progress_bar
    from ..evaluations.text_table import TextTable
    from ..training import runner
    from ..training.run import Run
    from ..training.settings import read_config
    from ..training.user_code import names_user_code
    from .output import note, present
    from .rules import parse_rules

    wanted: dict[str, Any] = read_config(config) if config else {"rules": {}, "settings": {}}
    flags = {"game": game, "algo": algo, "seed": seed, "device": device}
    wanted |= {key: value for key, value in flags.items() if value is not None}
    switches = {"textbook": textbook, "self_play": self_play, "tensorboard": tensorboard}
    wanted |= {key: True for key, is_on in switches.items() if is_on}
    wanted["rules"] |= parse_rules(rule)
    for key, text in options.assignments("--set", setting).items():
        wanted["settings"][key] = options.parse_value(text)
    if steps is not None:
        wanted["settings"]["steps"] = steps
    if resume and out is None:
        raise InputError("--resume needs the run's folder, as --out DIR")
    stopped = Run(out) if resume and out and Run(out).is_run else None
    if "game" not in wanted and not stopped:
        raise InputError(f"{out} is not a run folder" if resume else "name the GAME to train on")

    try:
        with progress_bar("Training") as update:

            def watcher(done: int, budget: int, point: Any) -> None:
                name = point and measure_of(point)  # the point is the learning curve's latest
                update(min(done, budget), budget, f"{name} {point[name]:.5f}" if point else "")

            if stopped:
                stopped.check_was_started_with(wanted)
                run = runner.resume(stopped, algo=algo, device=device, watcher=watcher)
            else:
                run = runner.train(wanted.pop("game"), out=out, watcher=watcher, **wanted)
    except KeyboardInterrupt:
        again = f" --algo {algo}" if names_user_code(algo) else ""
        note(f"stopped: go on with twentyone train --resume --out {out or 'runs/NAME'}{again}")
        raise
    result = run.result
    notes = result.pop("notes")
    rows = [
        (key, f"{value:,}" if key in ("steps", "rounds") else f"{value:.6g}" if isinstance(value, float) else value)
        for key, value in result.items()
        if value is not None
    ]
    table = TextTable(f"Saved in {run.path}", (), rows)
    present(as_json, lambda: {"run": str(run.path), **result}, lambda: [table], notes)
