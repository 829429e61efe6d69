"""A sweep's jobs, and the folder that receives their runs. Several sweeps may share a folder, even at the same time."""

import re
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ...agents.formats.run_folder import CHECKPOINTS
from ...core.compiled import Array
from ...core.errors import InputError, choose_another_out
from ...core.files import write_file
from ...core.folders import check_writable_folder, clear_scratch, scratch_folder
from ..run import Run
from ..runner import resume
from ..settings import RunConfig
from ..user_code import UserCode


@dataclass(frozen=True)
class SweepJob:
    """One run of a sweep, with all that a worker needs to train it, even on another machine."""

    group: str
    """The learner's name and the settings from the grid. The runs of a group differ only in their seeds."""
    config: RunConfig
    policies: dict[str, dict[str, Array]]
    """The arrays of each policy file that the rules name."""
    algo: str | UserCode

    @property
    def name(self) -> str:
        return re.sub(r"[^\w.=-]+", "_", f"{self.group} seed={self.config.seed}")


def run_job(job: SweepJob) -> dict[str, bytes] | str:
    """Train a job in a scratch folder. Return the contents of the run's files by name, or why the job failed."""
    try:
        clear_scratch(Path(tempfile.gettempdir()))
        with scratch_folder(Path(tempfile.gettempdir())) as folder:
            Run(folder).write_settings(asdict(job.config), job.policies)
            resume(folder, algo=job.algo)
            shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
            files = (path for path in folder.rglob("[!.]*") if path.is_file())
            return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
    except Exception as error:  # one failure must not stop the others
        return str(error) if isinstance(error, InputError) else repr(error)


class SweepFolder:
    """A folder of runs, with a file lock for each job in progress. The system releases a killed sweep's locks."""

    def __init__(self, path: Path) -> None:
        check_writable_folder(path)
        self.path = path
        self._held: dict[str, BaseFileLock] = {}
        for parent in (path, Path(tempfile.gettempdir())):
            clear_scratch(parent)

    def lock(self, name: str) -> BaseFileLock:
        (self.path / ".locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.path / ".locks" / name, thread_local=False)

    def is_done(self, job: SweepJob) -> bool:
        """Return whether the job's run is finished. Refuse a folder of its name that holds anything else."""
        run = Run(self.path / job.name)
        if not run.is_finished:
            run.check_is_free()
            return False
        if differs := run.what_differs(asdict(job.config), job.policies):
            raise InputError(f"{run.path} was trained with other {differs}: {choose_another_out()}")
        _ = run.result  # to refuse a damaged one before the work, and not after
        return True

    def claim(self, job: SweepJob) -> bool:
        """Try to lock a job for this sweep. Return False if another sweep has locked it or finished it."""
        if job.name not in self._held:
            try:
                self._held[job.name] = self.lock(job.name).acquire(timeout=0).lock
            except Timeout:
                return False
        if Run(self.path / job.name).is_finished:
            self.release(job.name)
        return job.name in self._held

    def wait_for(self, job: SweepJob) -> None:
        self.lock(job.name).acquire().lock.release()

    def release(self, name: str) -> None:
        self._held.pop(name).release()

    def release_all(self) -> None:
        for name in list(self._held):
            self.release(name)

    def save_run(self, job: SweepJob, files: dict[str, bytes]) -> None:
        """Write a job's files as its run folder, which appears whole or not at all."""
        folder = self.path / job.name
        with scratch_folder(self.path) as scratch:
            for name, content in files.items():
                write_file(scratch / name, content)
            if folder.is_dir():  # it is free, but may hold a file manager's litter
                for litter in folder.iterdir():
                    litter.replace(scratch / litter.name)
                folder.rmdir()
            scratch.replace(folder)
