"""Gradescope's autograder: the zip that sets one up, and what runs inside it for each submission."""

import io
import json
import sys
import zipfile
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from ...core.files import write_file
from ...envs.common.factory import make_env
from .downloads import Submission
from .feedback import Feedback, Upload
from .files import files_in_folder
from .marker import Marker
from .rubric import Scale, read_rubric

_PACKAGE = __package__.partition(".")[0]
_LAYERS = ("evaluations", "agents", "solvers", "envs", "games", "core")
"""The sub-packages that grading imports. The course, with its solutions, is left out."""
SETTINGS, RUBRIC = "settings.json", "rubric.toml"
_SHOWN_AS_ZERO = "Gradescope shows a score of 0 until you hand in work that can be graded."


def _own_source() -> dict[str, bytes]:
    """Return this package's installed files by name, to go in the zip so that Gradescope marks as `grade` does."""
    top = Path(str(resources.files(_PACKAGE)))
    files = {f"{_PACKAGE}/{path.name}": path for path in top.iterdir() if path.is_file()}
    for layer in _LAYERS:
        folder = Path(str(resources.files(f"{_PACKAGE}.{layer}")))
        own = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        files |= {f"{_PACKAGE}/{layer}/{path.relative_to(folder).as_posix()}": path for path in own}
    return {name: path.read_bytes() for name, path in sorted(files.items())}


def _script(name: str) -> bytes:
    """Read a shell script with Unix line ends, which a clone on Windows may have changed."""
    return Path(__file__).with_name(name).read_bytes().replace(b"\r\n", b"\n")


def write_autograder(path: Path, settings: dict[str, Any], rubric: Path) -> None:
    """Write the zip to upload to Gradescope.

    `settings` has the `game`, its `rules`, the `lab` and the course `key` or None, and the roster's `variant_ids`.
    """
    needs = [one for one in metadata.requires(f"{_PACKAGE}-rl") or () if "extra ==" not in one]
    files = {
        "setup.sh": _script("setup.sh"),
        "run_autograder": _script("run_autograder.sh"),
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


def _submission(users: list[dict[str, Any]], by_roster: dict[str, str], folder: Path) -> Submission:
    """Return the submission in `folder`, under each student's roster id from `by_roster`, or else Gradescope's id."""
    ids = []
    for user in users:
        own = [str(user[key]).strip() for key in ("sid", "email") if user.get(key)]
        on_roster = [by_roster[one.lower()] for one in own if one.lower() in by_roster]
        if own:
            ids.append((on_roster or own)[0])
    name = " and ".join(user.get("name") or "you" for user in users)
    return Submission(ids[0] if ids else "", name, files_in_folder(folder), variant_ids=ids, group_size=len(users))


def results(source: Path, root: Path) -> dict[str, Any]:
    """Mark the submission under `root` with the settings in `source`, and return the content of `results.json`.

    Gradescope needs a score, so work that cannot be graded gets 0 beside its reason.
    """
    settings, rubric = json.loads((source / SETTINGS).read_bytes()), read_rubric(source / RUBRIC)
    path = root / "submission_metadata.json"
    about = json.loads(path.read_bytes()) if path.exists() else {}
    marker = Marker(make_env(settings["game"], **settings["rules"]), rubric, settings["key"])
    marked = marker.mark(_submission(about.get("users") or [{}], settings.get("variant_ids", {}), root / "submission"))
    maximum = float((about.get("assignment") or {}).get("total_points") or 0) or rubric.full_marks
    scale = Scale(maximum, places=6)
    score = scale.mark(rubric.share(marked.points or 0))
    upload = Upload(scale, _SHOWN_AS_ZERO if marked.points is None else "")
    title = f"Lab {settings['lab']}" if settings.get("lab") else ""
    test = {"name": "Your policy", "score": score, "max_score": maximum, "visibility": "visible"}
    test |= {"output": Feedback(marked, marker).text(title, upload), "output_format": "text"}
    return {"score": score, "tests": [test], "visibility": "visible"}


if __name__ == "__main__":
    source_folder, root_folder = map(Path, sys.argv[1:])
    write_file(root_folder / "results" / "results.json", json.dumps(results(source_folder, root_folder)))
