"""`sweep`: a run for each algorithm, setting and seed, and a summary across the seeds."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.formats.run_folder import measure_of, policy_files
from ...core.errors import InputError, check_choice, check_keys, check_whole
from ...core.files import write_spreadsheet
from ...core.folders import entries, try_file
from ...evaluations.comparing.aggregate import bootstrap_interval, interquartile_mean
from ...evaluations.simulation.sampling import Progress
from ...evaluations.text_table import TextTable
from ..run import Run, rules_to_save
from ..runner import make_config
from ..settings import check_textbook_or_tuned, resolve
from ..user_code import AlgoLike, UserCode, find_algo
from .backends import BACKENDS
from .folder import SweepFolder, SweepJob, run_job

MAX_RUNS = 10_000
SUMMARY = "summary.csv"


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
        rows = [
            (
                group["group"],
                str(group["runs"]),
                f"{group['iqm']:.6f}",
                " to ".join(f"{end:.6f}" for end in group["interval"] or ()),
            )
            for group in self.groups
        ]
        return TextTable("Sweep", ("Learner", "Runs", f"IQM of {self.measure}", "95% bootstrap interval"), rows)

    def _repr_html_(self) -> str:
        return self.table().html()


def _make_jobs(
    game: str,
    algos: Sequence[str | UserCode],
    grid: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    rules: Mapping[str, Any],
    textbook: bool,
    **rest: Any,
) -> list[SweepJob]:
    """Return a job for each algorithm, combination of settings and seed. Each gets only the settings it has."""
    known = {algo: resolve(algo, game, {}, textbook) for algo in algos}
    usable = {key for settings in known.values() for key in settings}
    for algo in algos:
        check_textbook_or_tuned(algo, game, [key for key in grid if key not in usable], textbook)
    check_keys("setting for these algorithms:", grid, usable)
    grids = {algo: {key: values for key, values in grid.items() if key in known[algo]} for algo in known}
    size = len(seeds[: MAX_RUNS + 1]) * sum(
        np.prod([len(values) for values in algo_grid.values()], dtype=float) for algo_grid in grids.values()
    )
    if not 1 <= size <= MAX_RUNS:
        raise InputError(f"a sweep has 1 to {MAX_RUNS:,} runs, and this one has {'more' if size else 'none'}")
    jobs: dict[str, SweepJob] = {}
    for algo, algo_grid in grids.items():
        for values in itertools.product(*algo_grid.values()):
            config, _ = make_config(game, algo, 0, rules, dict(zip(algo_grid, values, strict=True)), textbook, **rest)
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
    """Return `SweepSummary.groups`, given the results of each group's runs."""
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


def sweep(
    game: str,
    algos: Sequence[AlgoLike],
    out: Path | str,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: Sequence[int] = range(5),
    *,
    rules: Mapping[str, Any] | None = None,
    textbook: bool = False,
    backend: str = "joblib",
    jobs: int | None = None,
    address: str | None = None,
    progress: Progress | None = None,
    **rest: Any,
) -> SweepSummary:
    """Train each combination into a folder under `out`, unless it is there already.

    `grid` lists the values to try for each setting, and `textbook` makes every learner the book's own.
    `rest` is `self_play`, `device` or `tensorboard`.
    """
    check_choice("backend", backend, BACKENDS)
    if jobs is not None:
        check_whole("jobs", jobs, 1, 1024)
    all_jobs = _make_jobs(game, list(map(find_algo, algos)), grid or {}, seeds, rules or {}, textbook, **rest)
    folder, summary = SweepFolder(Path(out)), SweepSummary()
    try_file(folder.path / SUMMARY, policy_files(rules or {}))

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
