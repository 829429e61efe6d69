"""Rubrics, which turn a policy's regret or NashConv into points."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ...core.errors import InputError, check_keys, check_number
from ...core.files import read_toml

DEFAULT = Path(__file__).with_name("rubrics") / "default.toml"
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Scale:
    """An assignment's maximum mark on a course site, and how the site writes a mark."""

    maximum: float
    decimal_mark: str = "."
    places: int = 2

    def mark(self, share: float) -> float:
        """Return the mark for a fraction of full marks."""
        return round(share * self.maximum, self.places)

    def text(self, share: float) -> str:
        return f"{self.mark(share):.{self.places}f}".replace(".", self.decimal_mark)


@dataclass(frozen=True)
class Rubric:
    """A scale of points, in bands of regret or of NashConv."""

    bands: list[tuple[float, float]]
    """Each band's upper limit and its points, with the strictest band first."""
    otherwise: float
    """The points for a policy that is beyond every band."""
    measure: str = "regret"
    """What the bands limit: "regret", or "nash_conv" for a policy that is judged in self-play."""

    @property
    def full_marks(self) -> float:
        """The points of the strictest band."""
        return self.bands[0][1]

    @property
    def points_by_band(self) -> list[float]:
        """Each band's points, and then `otherwise`."""
        return [*(points for _, points in self.bands), self.otherwise]

    def band_of(self, regret: float) -> int:
        """Return the index of the strictest band that a regret or NashConv meets, or `len(bands)` if it meets none."""
        return next((band for band, (most, _) in enumerate(self.bands) if regret <= most + _ROUNDING), len(self.bands))

    def points(self, regret: float) -> float:
        """Return the points for a regret, or for a NashConv if that is the `measure`."""
        return self.points_by_band[self.band_of(regret)]

    def band_above(self, points: float) -> tuple[float, float] | None:
        """Return the limit and the points of the easiest band that is worth more than `points`, or None."""
        return next((band for band in reversed(self.bands) if band[1] > points), None)

    def share(self, points: float) -> float:
        """Return `points` as a fraction of full marks."""
        return points / self.full_marks if points else 0.0


def read_rubric(path: Path = DEFAULT) -> Rubric:
    """Read a TOML file of `otherwise` and `[[band]]`s. Each band has `points`, and `max_regret` or `max_nash_conv`."""
    content = read_toml(path)
    check_keys(f"key in {path}:", content, ("band", "otherwise"))
    bands, otherwise = content.get("band"), content.get("otherwise", 0)
    if not isinstance(bands, list) or not bands or not all(isinstance(band, dict) for band in bands):
        raise InputError(f"{path} needs at least one [[band]], with max_regret and points")
    check_number(f"{path}: otherwise", otherwise, 0)
    limit = "max_nash_conv" if "max_nash_conv" in bands[0] else "max_regret"
    for number, band in enumerate(bands, start=1):
        check_keys(f"key in band {number} of {path}:", band, (limit, "points"))
        for key in (limit, "points"):
            check_number(f"{path}, band {number}: {key}", band.get(key), 0)
    ordered = sorted((band[limit], band["points"]) for band in bands)
    for (strict, more), (loose, fewer) in pairwise([*ordered, (float("inf"), otherwise)]):
        if strict == loose or fewer > more:
            raise InputError(f"{path}: a regret above {strict} must have one band, worth no more than {more} points")
    return Rubric(ordered, otherwise, limit.removeprefix("max_"))
