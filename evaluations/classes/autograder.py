"""Gradescope's autograder: the zip that sets one up, and what runs inside it for each submission."""

import io
import json
import sys
import zipfile
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from ...core.files import write_file
from ...envs.making import make_env
from ..rubric import read_rubric
from .downloads import Submission
from .feedback import Feedback
from .files import files_in_folder
from .marker import Marker

_PACKAGE = __package__.partition(".")[0]
_LAYERS = ("evaluations", "agents", "solvers", "envs", "games", "core")
"""All that grading imports. The course, with its solutions, is left out."""
SETTINGS, RUBRIC = "settings.json", "rubric.toml"


def _own_source() -> dict[str, bytes]:
    """The package goes into the zip as it is installed here, so that Gradescope marks just as `grade` does."""
    top = Path(str(resources.files(_PACKAGE)))
    files = {f"{_PACKAGE}/{path.name}": path for path in top.iterdir() if path.is_file()}
    for layer in _LAYERS:
        folder = Path(str(resources.files(f"{_PACKAGE}.{layer}")))
        own = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        files |= {f"{_PACKAGE}/{layer}/{path.relative_to(folder).as_posix()}": path for path in own}
    return {name: path.read_bytes() for name, path in sorted(files.items())}


def write_autograder(path: Path, settings: dict[str, Any], rubric: Path) -> None:
    """`settings` has the `game`, its `rules`, and the course `key` or None."""
    needs = [one for one in metadata.requires(f"{_PACKAGE}-rl") or () if "extra ==" not in one]
    here = Path(__file__).parent
    files = {
        "setup.sh": (here / "setup.sh").read_bytes(),
        "run_autograder": (here / "run_autograder.sh").read_bytes(),
        "requirements.txt": "\n".join([*needs, ""]).encode(),
        SETTINGS: json.dumps(settings, indent=1).encode(),
        RUBRIC: rubric.read_bytes(),
        **_own_source(),
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    write_file(path, data.getvalue())


def _students(root: Path) -> list[tuple[str, str]]:
    """Their ids and names."""
    path = root / "submission_metadata.json"
    users = json.loads(path.read_bytes()).get("users") if path.exists() else None
    return [(str(one.get("sid") or one.get("email") or ""), one.get("name") or "you") for one in users or [{}]]


def results(source: Path, root: Path) -> dict[str, Any]:
    """A group's work is marked on whichever member's variant it does best."""
    settings, rubric = json.loads((source / SETTINGS).read_bytes()), read_rubric(source / RUBRIC)
    marker = Marker(make_env(settings["game"], **settings["rules"]), rubric, settings["key"])
    files = files_in_folder(root / "submission")
    marks = [marker.mark(Submission(student_id, name, files)) for student_id, name in _students(root)]
    best = max(marks, key=lambda one: one.points or 0)
    test = {"name": "Your policy", "score": best.points or 0, "max_score": rubric.full_marks}
    test |= {"output": Feedback(best, rubric.full_marks).text(), "output_format": "text", "visibility": "visible"}
    return {"score": best.points or 0, "tests": [test], "visibility": "visible"}


if __name__ == "__main__":
    source_folder, root_folder = map(Path, sys.argv[1:])
    write_file(root_folder / "results" / "results.json", json.dumps(results(source_folder, root_folder)))
