"""`sweep`: a run for each algorithm, setting and seed, and a summary across the seeds."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, cast

import numpy as np

from ...agents.formats.run_folder import measure_of, policy_files
from ...core.compiled import Function
from ...core.errors import InputError, check_choice, check_keys, check_whole
from ...core.files import write_spreadsheet
from ...core.folders import check_writable_file, entries
from ...core.progress import Progress
from ...evaluations.comparing.aggregate import bootstrap_interval, interquartile_mean
from ...evaluations.text_table import TextTable
from ...games.game import Game
from ...games.options import Rules, merge_rules
from ..run import Run, rules_to_save
from ..runner import make_config, refuse_game_options, training_env
from ..settings import as_saved, check_textbook_or_tuned, defaults_name, setting_names
from ..user_code import AlgoLike, UserCode, find_algo
from .backends import BACKENDS
from .folder import SweepFolder, SweepJob, run_job

MAX_RUNS = 10_000
SUMMARY = "summary.csv"
Grid = Mapping[str, Sequence[Any]]
"""The values to try for each setting."""


@dataclass
class SweepSummary:
    """The result of `sweep`: each group's score across its seeds, and what became of each run.

    A group is one algorithm with one combination of settings.
    """

    measure: str = "regret"
    """The score of a run: the first of "nash_conv", "regret" and "value" that every run has."""
    groups: list[dict[str, Any]] = field(default_factory=list)
    """A dict for each group, best first.

    The keys are `group` (its name), `runs` (how many finished), `scores` (one for each of those), `iqm` (their
    interquartile mean) and `interval` (a 95% bootstrap interval for that, or None for a single run).
    """
    trained: list[str] = field(default_factory=list)
    """The folder names of the runs that this call trained."""
    skipped: list[str] = field(default_factory=list)
    """The folder names of the runs that were already finished, or that another sweep finished meanwhile."""
    failed: dict[str, str] = field(default_factory=dict)
    """The reason for each failed run, by the run's name."""

    def table(self) -> TextTable:
        """Return the groups as a text table, for printing."""
        rows = []
        for group in self.groups:
            interval = " to ".join(f"{end:.6f}" for end in group["interval"] or ())
            rows.append((group["group"], str(group["runs"]), f"{group['iqm']:.6f}", interval))
        return TextTable("Sweep", ("Learner", "Runs", f"IQM of {self.measure}", "95% bootstrap interval"), rows)

    def _repr_html_(self) -> str:
        return self.table().html()


def _make_jobs(
    game: Game, algos: Sequence[str | UserCode], grid: Grid, seeds: Sequence[int], textbook: bool, **rest: Any
) -> list[SweepJob]:
    """Return a job for each algorithm, combination of settings and seed. Each gets only the settings it has."""
    known = {algo: setting_names(algo, defaults_name(game), textbook) for algo in algos}
    usable = {key for names in known.values() for key in names}
    unknown = [key for key in grid if key not in usable]
    for algo in algos:
        check_textbook_or_tuned(algo, defaults_name(game), unknown, textbook)
    refuse_game_options(unknown)
    check_keys("setting for these algorithms:", unknown, usable)
    grids = {algo: as_saved(algo, {key: grid[key] for key in grid if key in known[algo]}) for algo in known}
    combinations = sum(math.prod(map(len, algo_grid.values())) for algo_grid in grids.values())
    size = len(seeds[: MAX_RUNS + 1]) * combinations
    if not 1 <= size <= MAX_RUNS:
        raise InputError(f"a sweep has 1 to {MAX_RUNS:,} runs, and this one has {'more' if size else 'none'}")
    jobs: dict[str, SweepJob] = {}
    for algo, algo_grid in grids.items():
        for values in itertools.product(*algo_grid.values()):
            config = make_config(game, algo, dict(zip(algo_grid, values, strict=True)), textbook, seed=0, **rest)
            saved_rules, policies = rules_to_save(config)
            group = " ".join([config.learner_name, *(f"{key}={config.settings[key]}" for key in sorted(algo_grid))])
            made = (SweepJob(group, replace(config, seed=seed, rules=saved_rules), policies, algo) for seed in seeds)
            jobs |= {job.name: job for job in made}
    return list(jobs.values())


def _summarise(summary: SweepSummary, jobs: list[SweepJob], out: Path) -> None:
    results = defaultdict(list)
    for job in jobs:
        if job.name not in summary.failed:
            results[job.group].append(Run(out / job.name).result)
    summary.measure = measure_of(*(result for group in results.values() for result in group))
    summary.groups = _across_seeds(results, summary.measure)


def _across_seeds(results: Mapping[str, list[dict[str, Any]]], measure: str) -> list[dict[str, Any]]:
    """Return a dict for each group of runs, best first, with the interquartile mean of `measure` and its interval."""
    groups: list[dict[str, Any]] = []
    for group, runs in results.items():
        scores = [run[measure] for run in runs]
        interval = bootstrap_interval(scores, np.random.default_rng(0))
        iqm = float(interquartile_mean(np.array(scores)))
        groups.append({"group": group, "runs": len(runs), "iqm": iqm, "interval": interval, "scores": scores})
    return sorted(groups, key=lambda group: group["iqm"], reverse=measure == "value")


def _write_summary(summary: SweepSummary, jobs: list[SweepJob], out: Path) -> None:
    """Write `summary.csv`, with this sweep's groups and those that other sweeps trained there under the same rules."""
    own_groups, others = {_group_in(job.name) for job in jobs}, defaultdict(list)
    for run in map(Run, entries(out)):
        if _group_in(run.path.name) not in own_groups:
            with suppress(InputError):  # it is no finished run
                saved, result = run.read_settings(), run.result
                is_alike = (saved["game"], saved["rules"]) == (jobs[0].config.game, jobs[0].config.rules)
                if is_alike and result[summary.measure] is not None:
                    others[_group_in(run.path.name)].append(result)
    groups = summary.groups + _across_seeds(others, summary.measure)
    rows = [(group["group"], group["runs"], group["iqm"], *(group["interval"] or (None, None))) for group in groups]
    write_spreadsheet(out / SUMMARY, [("group", "runs", f"iqm_{summary.measure}", "low", "high"), *rows])


def _group_in(name: str) -> str:
    return name.partition("_seed=")[0]


def _with_keywords_checked(function: Function) -> Function:
    """Let `sweep` take `game` as an alias of `env`, and point to `rules` if a keyword is a game's option."""

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        if "game" in keywords:
            if arguments or "env" in keywords:
                raise InputError("game is an alias of env: give only one of them")
            keywords["env"] = keywords.pop("game")
        refuse_game_options(key for key in keywords if key not in signature(function).parameters)
        return function(*arguments, **keywords)

    return cast(Function, checked)


@_with_keywords_checked
def sweep(
    env: str,
    algos: Sequence[AlgoLike],
    out: Path | str,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: Sequence[int] = range(5),
    *,
    rules: Rules = None,
    textbook: bool = False,
    self_play: bool = False,
    device: str = "cpu",
    tensorboard: bool = False,
    backend: str = "joblib",
    jobs: int | None = None,
    address: str | None = None,
    progress: Progress | None = None,
) -> SweepSummary:
    """Train a run for each algorithm, combination of settings and seed, in parallel, and summarise across the seeds.

    A run that is already finished in `out` is skipped, and one that fails does not stop the others.

    Parameters
    ----------
    env
        A game's name, such as "classic", or its Gymnasium id. The keyword `game` is an alias.
    algos
        The algorithms, each as `train` takes it.
    out
        The folder for the runs, each in a folder of its own, and for `summary.csv`.
    grid
        The values to try for each setting. A setting applies to those of the algorithms that have it.
    seeds
        The seeds with which each combination is trained.
    rules
        The game's options, such as `{"decks": 6}`.
    textbook, self_play, device, tensorboard
        As in `train`, for every run.
    backend
        What runs the jobs: "joblib" or "ray".
    jobs
        How many runs to train at once on this machine. By default, one for each core.
    address
        The address of a Ray cluster. By default, the "ray" backend uses the current cluster or starts a local one.
    progress
        Called after each run with how many have ended, and how many there were to train.

    Returns
    -------
    SweepSummary
        Each combination's interquartile mean across its seeds, and which runs were trained, were skipped or failed.

    Examples
    --------
    >>> grid = {"steps": [1_000, 100_000]}
    >>> summary = twentyone.sweep("classic", ["q-learning"], "budgets", grid, seeds=range(3), jobs=1)
    >>> for group in summary.groups:
    ...     print(group["group"], summary.measure, round(group["iqm"], 3))
    q-learning steps=100000 regret 0.005
    q-learning steps=1000 regret 0.11
    """
    check_choice("backend", backend, BACKENDS)
    if jobs is not None:
        check_whole("jobs", jobs, 1, 1024)
    rules, rest = merge_rules(rules, {}), {"self_play": self_play, "device": device, "tensorboard": tensorboard}
    game = training_env(env, rules).game
    all_jobs = _make_jobs(game, list(map(find_algo, algos)), grid or {}, seeds, textbook, rules=rules, **rest)
    folder, summary = SweepFolder(Path(out)), SweepSummary()
    check_writable_file(folder.path / SUMMARY, policy_files(rules))

    def still_to_do() -> list[SweepJob]:
        return [job for job in all_jobs if job.name not in summary.failed and not folder.is_done(job)]

    def train(waiting: list[SweepJob]) -> None:
        for index, outcome in BACKENDS[backend](run_job, waiting, jobs, address, lambda i: folder.claim(waiting[i])):
            job = waiting[index]
            if isinstance(outcome, str):
                summary.failed[job.name] = outcome
            else:
                folder.save_run(job, outcome)
                summary.trained.append(job.name)
            folder.release(job.name)
            if progress:
                progress(len(summary.trained) + len(summary.failed), to_do)

    waiting = still_to_do()
    to_do = len(waiting)
    try:
        while waiting:
            train(waiting)
            if left := still_to_do():  # another sweep has them, and may yet fail or be killed
                folder.wait_for(left[0])
            waiting = still_to_do()
    finally:
        folder.release_all()
    worked_on = {*summary.trained, *summary.failed}
    summary.skipped = [job.name for job in all_jobs if job.name not in worked_on]
    _summarise(summary, all_jobs, folder.path)
    with folder.lock(SUMMARY):
        _write_summary(summary, all_jobs, folder.path)
    return summary
