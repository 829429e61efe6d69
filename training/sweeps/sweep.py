"""Many runs: algorithms by settings by seeds, and a summary across the seeds."""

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
from ..run import Run, own_rules
from ..runner import make_config
from ..settings import check_family, resolve
from ..user_code import AlgoLike, OwnCode, find_algo
from .backends import BACKENDS
from .folder import Job, SweepFolder, work

MAX_RUNS = 10_000
SUMMARY = "summary.csv"


@dataclass
class Summary:
    """`groups` has, for each algorithm and settings, the interquartile mean of `measure` across its runs."""

    measure: str = "regret"
    groups: list[dict[str, Any]] = field(default_factory=list)
    trained: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)

    def table(self) -> TextTable:
        rows = [
            (
                one["group"],
                str(one["runs"]),
                f"{one['iqm']:.6f}",
                " to ".join(f"{end:.6f}" for end in one["interval"] or ()),
            )
            for one in self.groups
        ]
        return TextTable("Sweep", ("Learner", "Runs", f"IQM of {self.measure}", "95% bootstrap interval"), rows)

    def _repr_html_(self) -> str:
        return self.table().html()


def _jobs(
    game: str,
    algos: Sequence[str | OwnCode],
    grid: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    rules: Mapping[str, Any],
    textbook: bool,
    **rest: Any,
) -> list[Job]:
    """A setting applies to those of the algorithms that have it."""
    known = {algo: resolve(algo, game, {}, textbook) for algo in algos}
    usable = {key for settings in known.values() for key in settings}
    for algo in algos:
        check_family(algo, game, [key for key in grid if key not in usable], textbook)
    check_keys("setting for these algorithms:", grid, usable)
    grids = {algo: {key: values for key, values in grid.items() if key in known[algo]} for algo in known}
    size = len(seeds[: MAX_RUNS + 1]) * sum(
        np.prod([len(values) for values in own.values()], dtype=float) for own in grids.values()
    )
    if not 1 <= size <= MAX_RUNS:
        raise InputError(f"a sweep has 1 to {MAX_RUNS:,} runs, and this one has {'more' if size else 'none'}")
    jobs: dict[str, Job] = {}
    for algo, own in grids.items():
        for values in itertools.product(*own.values()):
            config, _ = make_config(game, algo, 0, rules, dict(zip(own, values, strict=True)), textbook, **rest)
            saved_rules, policies = own_rules(config)
            group = " ".join([config.learner_name, *(f"{key}={config.settings[key]}" for key in sorted(own))])
            made = (Job(group, replace(config, seed=seed, rules=saved_rules), policies, algo) for seed in seeds)
            jobs |= {job.name: job for job in made}
    return list(jobs.values())


def _summarise(summary: Summary, jobs: list[Job], out: Path) -> None:
    results = defaultdict(list)
    for job in jobs:
        if job.name not in summary.failed:
            results[job.group].append(Run(out / job.name).result)
    summary.measure = measure_of(*(result for group in results.values() for result in group))
    summary.groups = _across_seeds(results, summary.measure)


def _across_seeds(results: Mapping[str, list[dict[str, Any]]], measure: str) -> list[dict[str, Any]]:
    groups: list[dict[str, Any]] = []
    for group, runs in results.items():
        scores = [run[measure] for run in runs]
        interval = bootstrap_interval(scores, np.random.default_rng(0))
        iqm = float(interquartile_mean(np.array(scores)))
        groups.append({"group": group, "runs": len(runs), "iqm": iqm, "interval": interval, "scores": scores})
    return sorted(groups, key=lambda one: one["iqm"], reverse=measure == "value")


def _write_summary(summary: Summary, jobs: list[Job], out: Path) -> None:
    """The file also has the groups that other sweeps have trained there under the same rules."""
    own_groups, others = {_group_in(job.name) for job in jobs}, defaultdict(list)
    for run in map(Run, entries(out)):
        if _group_in(run.path.name) not in own_groups:
            with suppress(InputError):  # it is no finished run
                saved, result = run.read_settings(), run.result
                is_alike = (saved["game"], saved["rules"]) == (jobs[0].config.game, jobs[0].config.rules)
                if is_alike and result[summary.measure] is not None:
                    others[_group_in(run.path.name)].append(result)
    groups = summary.groups + _across_seeds(others, summary.measure)
    rows = [(one["group"], one["runs"], one["iqm"], *(one["interval"] or (None, None))) for one in groups]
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
) -> Summary:
    """Train each combination into a folder under `out`, unless it is there already.

    `grid` lists the values to try for each setting, and `textbook` makes every learner the book's own.
    `rest` is `self_play`, `device` or `tensorboard`.
    """
    check_choice("backend", backend, BACKENDS)
    if jobs is not None:
        check_whole("jobs", jobs, 1, 1024)
    everything = _jobs(game, list(map(find_algo, algos)), grid or {}, seeds, rules or {}, textbook, **rest)
    folder, summary = SweepFolder(Path(out)), Summary()
    try_file(folder.path / SUMMARY, policy_files(rules or {}))

    def still_to_do() -> list[Job]:
        return [job for job in everything if job.name not in summary.failed and not folder.is_done(job)]

    def train(waiting: list[Job]) -> None:
        for index, outcome in BACKENDS[backend](work, waiting, jobs, address, lambda i: folder.claim(waiting[i])):
            job = waiting[index]
            if isinstance(outcome, str):
                summary.failed[job.name] = outcome
            else:
                folder.receive(job, outcome)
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
    summary.skipped = [job.name for job in everything if job.name not in worked_on]
    _summarise(summary, everything, folder.path)
    with folder.lock(SUMMARY):
        _write_summary(summary, everything, folder.path)
    return summary
