"""The `twentyone` command. The commands import what they need when they run, so that help is quick."""

import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer
from typer import Option

from .. import __version__
from ..core.errors import IS_COMMAND_LINE, InputError, one_line
from .autograder import autograder
from .compare import compare
from .demo import demo
from .equilibrium import equilibrium
from .evaluate import evaluate
from .grade import grade
from .interrupts import INTERRUPTED, was_pressed, watch_for_ctrl_c
from .play import play
from .playground import playground
from .report import report
from .solve import solve
from .sweep import sweep
from .train import train
from .variants import variants

USER_ERROR = 2

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    demo,
    solve,
    train,
    evaluate,
    compare,
    equilibrium,
    sweep,
    report,
    playground,
    grade,
    variants,
    autograder,
    play,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"twentyone {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Blackjack and Twenty-One for reinforcement learning, with an exact score for every policy."""


def _fail(message: str) -> int:
    """Print an error on one line, and return the exit status for a user's mistake."""
    print("error:", one_line(message), file=sys.stderr)
    return USER_ERROR


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print("warning:", one_line(message), file=sys.stderr)


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    token = IS_COMMAND_LINE.set(True)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = app(list(arguments) or ["--help"], prog_name="twentyone", standalone_mode=False)
        return status if isinstance(status, int) else 0
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except MemoryError:
        return _fail("there is not enough memory for that")
    except Exception as error:
        if was_pressed.is_set():  # compiled code that is interrupted raises other errors
            return INTERRUPTED
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public type
            raise
        return _fail(error.format_message())
    finally:
        IS_COMMAND_LINE.reset(token)


def main() -> NoReturn:
    """Run the `twentyone` program, and exit with its status."""
    watch_for_ctrl_c()
    sys.exit(run(sys.argv[1:]))
