"""Backends that run jobs in parallel. Each yields a job's index with its result, or with why its worker died."""

import itertools
import os
import secrets
import site
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from ...core.cache import cache_root
from ...core.errors import InputError, require

Results = Iterator[tuple[int, Any]]
Claim = Callable[[int], bool]
"""Called with a job's index just before the job starts. If it returns False, the job is skipped."""
_LONGEST_SOCKET_PATH = 103
"""The longest path of a Unix socket on macOS, in bytes. Linux allows 107."""
_RAYS_PART_OF_A_PATH = len("/ray/session_2000-01-01_00-00-00_000000_1234567/sockets/plasma_store")


def _always(index: int) -> bool:
    return True


def _numbered(work: Callable[[Any], Any], index: int, job: Any) -> tuple[int, Any]:
    return index, work(job)


def _exit_with_parent(parent: int) -> None:
    """Make this worker exit as soon as the process `parent` is gone, however that was killed.

    On Windows a process keeps its first parent's id, so the worker never notices.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def on_joblib(
    work: Callable[[Any], Any], jobs: Sequence[Any], workers: int | None, address: str | None, claim: Claim = _always
) -> Results:
    if address is not None:
        raise InputError("an address is for the ray backend")

    def run(indices: Sequence[int], processes: int) -> Results:
        pool = {"initializer": _exit_with_parent, "initargs": (os.getpid(),), "max_nbytes": None}
        one_at_a_time = {"batch_size": 1, "pre_dispatch": processes}
        parallel = joblib.Parallel(processes, return_as="generator_unordered", **pool, **one_at_a_time)
        calls = (joblib.delayed(_numbered)(work, index, jobs[index]) for index in indices if claim(index))
        for index, result in parallel(calls):
            left.remove(index)
            yield index, result

    left = list(range(len(jobs)))
    try:
        yield from run(list(left), min(workers or joblib.cpu_count(), len(jobs)))
    except TerminatedWorkerError:  # a dead worker takes the pool with it, so the rest go one at a time
        for index in list(left):
            try:
                yield from run([index], 2)
            except TerminatedWorkerError:
                yield index, "its process died, perhaps for lack of memory"


def _short_socket_folder() -> dict[str, str]:
    """Return the environment variable that moves Ray's files to /tmp, if its socket paths would else be too long."""
    is_too_long = len(os.fsencode(os.environ.get("TMPDIR", ""))) + _RAYS_PART_OF_A_PATH > _LONGEST_SOCKET_PATH
    return {"RAY_TMPDIR": "/tmp"} if is_too_long and os.name == "posix" and "RAY_TMPDIR" not in os.environ else {}


@contextmanager
def _offline_start() -> Iterator[None]:
    """Keep a local Ray cluster from making requests beyond this machine.

    Even with its usage statistics off, Ray asks the cloud providers' metadata services where it is running, unless it
    finds a cluster description in the home folder. So Ray is given a temporary home folder that has one.
    """
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        kept = {"PYTHONUSERBASE": site.getuserbase(), "TWENTYONE_CACHE": str(cache_root())}
        # Ray would look in the home folder for the cluster's secret too.
        kept["RAY_AUTH_TOKEN"] = os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32)
        with patch.dict(os.environ, HOME=home, USERPROFILE=home, RAY_USAGE_STATS_ENABLED="0", **kept):
            yield


@contextmanager
def ray_cluster(workers: int | None = None, address: str | None = None) -> Iterator[Any]:
    """Yield the `ray` module, connected to its current cluster, or the one at `address`, or else a new local one."""
    address = address or os.environ.get("RAY_ADDRESS")
    with ExitStack() as stack:
        if not address:  # Ray reads this as it is imported, and then keeps to the loopback address
            stack.enter_context(patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
        ray = require("ray", "ray")
        if not ray.is_initialized():
            local = {} if address else {"num_cpus": workers, "include_dashboard": False}
            if not address:
                stack.enter_context(_offline_start())
                stack.enter_context(patch.dict(os.environ, _short_socket_folder()))
            stack.callback(ray.shutdown)
            try:
                ray.init(address or "local", log_to_driver=False, logging_level="ERROR", **local)
            except (ConnectionError, ValueError) as error:
                raise InputError(f"cannot reach a Ray cluster at {address}: {str(error).splitlines()[0]}") from error
        yield ray


def on_ray(
    work: Callable[[Any], Any], jobs: Sequence[Any], workers: int | None, address: str | None, claim: Claim = _always
) -> Results:
    with ray_cluster(workers, address) as ray:
        remote = ray.remote(num_cpus=1, max_retries=1)(work)
        on_gpu = [getattr(getattr(job, "config", None), "device", "").startswith("cuda") for job in jobs]
        if any(on_gpu) and not ray.cluster_resources().get("GPU"):
            raise InputError("the device is cuda, and the Ray cluster has no GPU")
        claimed = filter(claim, range(len(jobs)))
        running: dict[Any, int] = {}
        while True:
            room = int(ray.cluster_resources().get("CPU", 0)) + 1 - len(running)
            for index in itertools.islice(claimed, max(room, 0)):
                running[remote.options(num_gpus=int(on_gpu[index])).remote(jobs[index])] = index
            if not running:
                return
            (finished,), _ = ray.wait(list(running))
            try:
                yield running[finished], ray.get(finished)
            except ray.exceptions.RayError as error:
                yield running[finished], f"its Ray worker failed: {str(error).splitlines()[-1]}"
            del running[finished]


BACKENDS = {"joblib": on_joblib, "ray": on_ray}
