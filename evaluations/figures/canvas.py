"""What all the plots share: the figure, its panels, title and legend. No plot needs a screen."""

import io
import os
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...core.errors import InputError
from ...core.files import write_file

LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
LINE_STYLES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
SMALL = (4.4, 3.0)
"""The size in inches of a figure whose text can still be read at the width of a phone."""
_LETTERS_AN_INCH = 12


def picture_format(path: Path) -> str:
    kind = path.suffix[1:].lower() or "png"
    if kind not in ("png", "svg", "pdf", "jpg", "jpeg"):
        raise InputError(f"{path} must end in .png, .svg, .pdf or .jpg")
    return kind


class Picture(Figure):
    """A Matplotlib figure that shows itself in a notebook, as the plots return it."""

    def png(self, dpi: int = 110) -> bytes:
        """Return the figure as the bytes of a PNG file."""
        content = io.BytesIO()
        self.savefig(content, format="png", dpi=dpi)
        return content.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figure to a file whose name ends in `.png`, `.svg`, `.pdf` or `.jpg`."""
        content = io.BytesIO()
        self.savefig(content, format=picture_format(Path(path)), dpi=110)
        write_file(Path(path), content.getvalue())

    _repr_png_ = png


def plain(text: str, inches: float) -> str:
    """Wrap text to a width, and escape it so that Matplotlib does not read it as mathematics."""
    lines = [textwrap.fill(line, max(int(inches * _LETTERS_AN_INCH), 20)) for line in text.splitlines()]
    return "\n".join(lines).replace("$", r"\$")


class Canvas:
    """The figure and the `count` side-by-side panels that a plot draws in.

    With `ax=None` it makes a new figure. Otherwise `ax` is a Matplotlib Axes for each panel, or a single one to divide
    into panels.
    """

    def __init__(self, ax: Any, count: int, size: tuple[float, float], title: str = "") -> None:
        self.panels: list[Any]
        if ax is None:
            self.figure = Picture(size, layout="constrained")
            self.panels, self._frame = list(self.figure.subplots(1, count, squeeze=False)[0]), None
        else:
            given = list(np.ravel(np.array(ax, object)))
            if len(given) not in (1, count) or not all(hasattr(one, "inset_axes") for one in given):
                raise InputError(f"ax must be Matplotlib axes, or {count} of them for this plot's panels")
            self.figure, self._frame = given[0].figure, given[len(given) // 2]
            self.panels = given if len(given) == count else _divided(given[0], count)
        self.width = self.figure.get_figwidth() * sum(one.get_position().width for one in self.panels)
        if title:
            self._title(title)

    def _title(self, title: str) -> None:
        if self._frame is None:
            self.figure.suptitle(plain(title, self.figure.get_figwidth() * 0.9), size=11)
        elif self._frame in self.panels and len(self.panels) > 1:  # above the titles of the panels
            place = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center", "size": 10}
            self._frame.annotate(plain(title, self.width), (0.5, 1), (0, 40), **place)
        else:
            self._frame.set_title(plain(title, self.width), size=10)

    def legend(self, handles: list[Any], columns: int) -> None:
        """Add a legend: below a new figure, which grows to hold it, or within the caller's axes."""
        for handle in handles:
            handle.set_label(plain(handle.get_label(), 1.15 * self.width / columns))
        if self._frame is None:
            lines = sum(1 + handle.get_label().count("\n") for handle in handles) / columns
            self.figure.set_figheight(self.figure.get_figheight() + 0.22 * lines)
            self.figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)
        else:
            place = "lower center" if len(self.panels) > 1 else "best"
            self._frame.legend(handles=handles, loc=place, ncols=min(columns, 4), fontsize="x-small", framealpha=0.8)


def _divided(axes: Any, count: int) -> list[Any]:
    axes.set_axis_off()
    return [axes.inset_axes(((place + 0.12) / count, 0.13, 0.85 / count, 0.75)) for place in range(count)]
