"""Many runs: algorithms by settings by seeds, and a summary across the seeds."""

import itertools
import json
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.run_folder import CHECKPOINTS, RunFolder, measure_of
from ..core.compiled import Array
from ..core.errors import InputError, check_choice, check_keys, check_whole
from ..core.files import write_file, write_spreadsheet
from ..evaluations.across_runs import bootstrap_interval, interquartile_mean
from ..evaluations.sampling import Progress
from ..evaluations.tables import TextTable
from .backends import BACKENDS
from .run import Run, own_rules
from .runner import make_config, resume
from .settings import RunConfig, check_family, resolve

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Job:
    """All that a worker needs, with no path in it, so that the worker may be on another machine."""

    group: str
    config: RunConfig
    policies: dict[str, dict[str, Array]]

    @property
    def name(self) -> str:
        return re.sub(r"[^\w.=-]+", "_", f"{self.group} seed={self.config.seed}")


def work(job: Job) -> dict[str, bytes] | str:
    """Train in a scratch folder. Returns the run's files, or why it failed."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            Run(folder).write_settings(asdict(job.config), job.policies)
            resume(folder)
            shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
            files = (path for path in folder.rglob("[!.]*") if path.is_file())
            return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
    except Exception as error:  # one failure must not stop the others
        return str(error) if isinstance(error, InputError) else repr(error)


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
    algos: Sequence[str],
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
    size = len(seeds) * sum(np.prod([len(values) for values in own.values()], dtype=float) for own in grids.values())
    if not 1 <= size <= MAX_RUNS:
        raise InputError(f"a sweep has 1 to {MAX_RUNS:,} runs, and this one has {size:,.0f}")
    jobs: dict[str, Job] = {}
    for algo, own in grids.items():
        for values in itertools.product(*own.values()):
            config, _ = make_config(game, algo, 0, rules, dict(zip(own, values, strict=True)), textbook, **rest)
            saved_rules, policies = own_rules(config)
            group = " ".join([config.learner_name, *(f"{key}={config.settings[key]}" for key in sorted(own))])
            made = (Job(group, replace(config, seed=seed, rules=saved_rules), policies) for seed in seeds)
            jobs |= {job.name: job for job in made}
    return list(jobs.values())


def _is_done(job: Job, folder: Path) -> bool:
    if not Run(folder).is_finished:
        Run(folder).check_is_free()
        return False
    saved, wanted = RunFolder(folder).read_settings(), json.loads(json.dumps(vars(job.config)))
    for key in ("game", "rules", "settings", "self_play"):
        if saved[key] != wanted[key]:
            raise InputError(f"{folder} was trained with other {key}: choose another --out")
    return True


def _receive(files: dict[str, bytes], folder: Path) -> None:
    """The run's folder appears whole, or not at all."""
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        for name, content in files.items():
            write_file(Path(scratch, "run", name), content)
        Path(scratch, "run").replace(folder)


def _summarise(summary: Summary, jobs: list[Job], out: Path) -> None:
    results = defaultdict(list)
    for job in jobs:
        if job.name not in summary.failed:
            results[job.group].append(Run(out / job.name).result)
    every = [result for group in results.values() for result in group]
    summary.measure = measure_of(*every)
    for group, runs in results.items():
        scores = [run[summary.measure] for run in runs]
        interval = bootstrap_interval(scores, np.random.default_rng(0))
        iqm = float(interquartile_mean(np.array(scores)))
        summary.groups.append({"group": group, "runs": len(runs), "iqm": iqm, "interval": interval, "scores": scores})
    summary.groups.sort(key=lambda one: one["iqm"], reverse=summary.measure == "value")
    rows = [(one["group"], one["runs"], one["iqm"], *(one["interval"] or (None, None))) for one in summary.groups]
    write_spreadsheet(out / "summary.csv", [("group", "runs", f"iqm_{summary.measure}", "low", "high"), *rows])


def sweep(
    game: str,
    algos: Sequence[str],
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
    out, summary = Path(out), Summary()
    everything = _jobs(game, algos, grid or {}, seeds, rules or {}, textbook, **rest)
    summary.skipped = [job.name for job in everything if _is_done(job, out / job.name)]
    waiting = [job for job in everything if job.name not in summary.skipped]
    out.mkdir(parents=True, exist_ok=True)
    for index, outcome in BACKENDS[backend](work, waiting, jobs, address) if waiting else ():
        name = waiting[index].name
        if isinstance(outcome, str):
            summary.failed[name] = outcome
        else:
            _receive(outcome, out / name)
            summary.trained.append(name)
        if progress:
            progress(len(summary.trained) + len(summary.failed), len(waiting))
    _summarise(summary, everything, out)
    return summary
