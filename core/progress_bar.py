"""The progress bar of the commands, and of other work that a user waits for."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Show a progress bar, and yield the callback `update(done, total, remark="")` that moves it.

    If standard error is not a terminal, a line is written every few seconds instead.
    """
    console = Console(stderr=True)
    remarks = TextColumn("{task.fields[remark]}", markup=False)
    columns = TextColumn(label, markup=False), BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), remarks
    bars, last_line = Progress(*columns, console=console, transient=True), time.monotonic()
    with bars if console.is_terminal else nullcontext():
        task = bars.add_task(label, total=None, remark="")

        def update(done: float, total: float, remark: str = "") -> None:
            nonlocal last_line
            bars.update(task, completed=done, total=total, remark=remark)
            if not console.is_terminal and time.monotonic() > last_line + _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                print(f"{label}: {done / total:.0%} {remark}".rstrip(), file=sys.stderr)

        yield update
