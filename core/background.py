"""Compiling kernels into the cache in a second process, which never outlives the first.

A thread would not do. It would share Python's lock with the work that it is meant to spare, could not be stopped at
exit, and would leave the compiler locked in any process that was forked meanwhile.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping
from typing import Any

import cloudpickle

from .cache import cache_root


class BackgroundCompiler:
    """A child process that compiles kernels into the cache. `signatures` maps each kernel to its argument types."""

    def __init__(self, signatures: Mapping[Any, Any]) -> None:
        self.kernels, self._parent = list(signatures), os.getpid()
        jobs = cloudpickle.dumps([(kernel.recipe, signature) for kernel, signature in signatures.items()])
        variables = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        variables["TWENTYONE_CACHE"] = str(cache_root())
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | variables,
            start_new_session=True,  # so that Ctrl-C in a notebook or at a prompt leaves it to finish
        )
        atexit.register(self.stop)
        assert self._process.stdin is not None
        self._process.stdin.write(jobs)

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def stop(self) -> None:
        atexit.unregister(self.stop)
        if os.getpid() == self._parent:  # and not a fork of it
            with self._process:
                self._process.kill()


def _exit_with_the_parent() -> None:
    """Block until the parent's end of the pipe closes, as it does however the parent dies, and then exit."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    jobs = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_the_parent, daemon=True).start()
    for recipe, signature in jobs:
        recipe().compile(signature)


if __name__ == "__main__":
    _main()
