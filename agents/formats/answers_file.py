"""The file in which a language model's replies are kept: JSON Lines, with a `prompt` and a `reply` on each line."""

import json
from collections import defaultdict
from pathlib import Path

from ...core.errors import InputError
from ...core.files import MEGABYTE, decode_text, read_bytes, write_file
from ...core.folders import check_writable_file

ANSWERS_LIMIT = 2000 * MEGABYTE
_OPENING = '{"prompt": "'


def _is_blank(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < len(_OPENING) and not path.read_bytes().strip()


class Answers:
    """A model's replies by prompt, in the order in which they came. With a `path`, each is also kept in that file."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.replies: defaultdict[str, list[str]] = defaultdict(list)
        self._lines: list[str] = []
        if path and path.exists() and not _is_blank(path):
            self._read(path)

    def _read(self, path: Path) -> None:
        lines = decode_text(read_bytes(path, ANSWERS_LIMIT), path).split("\n")
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                answer = json.loads(line)
            except (ValueError, RecursionError):
                if number == len(lines) and line.startswith(_OPENING[: len(line)]):
                    return  # a run was stopped in the middle of this line
                answer = None
            if not isinstance(answer, dict) or not all(isinstance(answer.get(key), str) for key in ("prompt", "reply")):
                raise InputError(
                    f'line {number} of {path} is not a JSON object with the texts "prompt" and "reply": '
                    "mend or delete that line, or give answers another file"
                )
            self.replies[answer["prompt"]].append(answer["reply"])
            self._lines.append(f"{line}\n")

    def open_to_add(self) -> None:
        """Make sure that the file can be written, and that it is UTF-8 and ends with a whole line."""
        if self.path is None:
            return
        check_writable_file(self.path)
        whole_lines = "".join(self._lines).encode()
        if not self.path.exists() or self.path.read_bytes() != whole_lines:
            write_file(self.path.resolve(), whole_lines)

    def add(self, prompt: str, reply: str) -> None:
        self.replies[prompt].append(reply)
        if self.path:
            with self.path.open("a", encoding="utf-8", newline="\n") as file:
                file.write(json.dumps({"prompt": prompt, "reply": reply}) + "\n")
