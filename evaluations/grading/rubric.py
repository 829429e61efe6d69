"""Rubrics, which turn a policy's regret or NashConv into points."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ...core.errors import InputError, check_keys, check_number
from ...core.files import read_toml

DEFAULT = Path(__file__).with_name("rubrics") / "default.toml"
_ROUNDING = 1e-12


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

    def points(self, regret: float) -> float:
        """Return the points for a regret, or for a NashConv if that is the `measure`."""
        return next((points for most, points in self.bands if regret <= most + _ROUNDING), self.otherwise)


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
