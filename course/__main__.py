"""`python -m twentyone.course`: make the students' notebooks, and the solutions', from the Jupytext sources."""

import argparse
import re
from pathlib import Path

from ..core.errors import InputError, require
from ..core.files import write_file

SOLUTIONS = Path(__file__).with_name("solutions")
_CODE = re.compile(r"^( *)# BEGIN SOLUTION\n.*?# END SOLUTION\n", re.MULTILINE | re.DOTALL)
_PROSE = re.compile(r"^(#\n)?# <!-- BEGIN SOLUTION -->\n.*?<!-- END SOLUTION -->\n", re.MULTILINE | re.DOTALL)
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def for_students(solution: str) -> str:
    """Return a lab's source without its written answers, and with each solution's code replaced by a `raise`."""
    return _CODE.sub(r'\1raise NotImplementedError("replace this line with your code")\n', _PROSE.sub("", solution))


def notebook(source: str) -> str:
    """Convert Jupytext source to the text of a notebook."""
    jupytext = require("jupytext", "course")
    cells = jupytext.reads(source, fmt="py:percent")
    cells.metadata = {"kernelspec": _KERNEL}
    for number, cell in enumerate(cells.cells):
        cell.id = f"cell-{number}"  # the same at every build, so that an untouched notebook can be told
    return str(jupytext.writes(cells, fmt="ipynb"))


def build(out: Path, force: bool = False) -> list[Path]:
    """Write each lab's two notebooks under `out`, and return their paths. Only `force` replaces a changed one."""
    notebooks = {}
    for source in sorted(SOLUTIONS.glob("lab*.py")):
        text = source.read_text(encoding="utf-8")
        notebooks[out / "student" / f"{source.stem}.ipynb"] = notebook(for_students(text))
        unmarked = re.sub(r".*(BEGIN|END) SOLUTION.*\n", "", text)
        notebooks[out / "solutions" / f"{source.stem}.ipynb"] = notebook(unmarked)
    for path, content in notebooks.items():
        if not force and path.exists() and path.read_bytes() != content.encode():
            raise InputError(f"{path} is not as it would be built, so it may hold work: move it, or pass --force")
    for path, content in notebooks.items():
        write_file(path, content)
    return list(notebooks)


def main() -> None:
    parser = argparse.ArgumentParser("python -m twentyone.course", description="Make the course's notebooks.")
    parser.add_argument("--out", type=Path, default=Path("notebooks"), help="the folder to write them in")
    parser.add_argument("--force", action="store_true", help="replace notebooks that have been changed")
    given = parser.parse_args()
    try:
        print(*build(given.out, given.force), sep="\n")
    except (InputError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
