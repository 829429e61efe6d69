"""A student's feedback: as a web page, as text, and as one line for the course site."""

import textwrap
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from ...core.errors import join_words
from ...games.game import Game
from ..policy_diff.differences import TOO_SMALL, Mistake
from ..reports.templating import render_page
from ..reports.wording import in_words, meaning_of_a_value
from ..scoring.result import Evaluation
from ..text_table import TextTable
from .marker import Marked, Marker
from .rubric import Rubric, Scale

_MISTAKES_SHOWN, _MISTAKES_IN_BRIEF = 10, 3
_TEXT_WIDTH = 100
_COLUMNS = {
    "Played": "your policy's move. A policy that mixes its moves may play it only some of the time.",
    "Best": "the best move.",
    "Per 1,000": "how many times your policy makes this mistake in 1,000 rounds.",
    "Loses": "how much the mistake loses each time, on average.",
    "Cost": "how much it loses for each round played. The costs of all your mistakes add up to your regret.",
}
_REGRET = (
    "Your policy is marked on its regret: the value of the best play minus the value of your policy. Lower is better, "
    "and 0 means that it plays as well as the best."
)
_NASH_CONV = (
    "Your policy is marked on its NashConv, which measures how far it can be exploited. First, every player uses your "
    "policy. Then each player in turn switches to a best response (the best way to play against the others), while the "
    "others keep to your policy. NashConv is the sum of the value that each player gains by switching. "
    "Lower is better, and 0 means a Nash equilibrium: nobody can gain."
)
_MISTAKES_IN_SELF_PLAY = (
    "Here a mistake is a move that a best response to your own policy would change, and your regret is what a player "
    "gains by that, on average. Changing all these moves need not lower NashConv, since the new policy can be "
    "exploited in other ways."
)


def _plain(number: float) -> str:
    """Return a mark or a band's limit in full, with no exponent and no trailing zeros."""
    return np.format_float_positional(number, trim="-")


def _figure(number: float, places: int) -> str:
    """Return a positive number to `places` decimal places, or to two significant digits if that would show only 0."""
    return f"{number:.{places}f}" if round(number, places) else _plain(float(f"{number:.2g}"))


def _in_its_band(measured: float, rubric: Rubric) -> str:
    """Return a regret or NashConv to six places, or to as many more as keep it from rounding into another band."""
    places = 6
    while rubric.band_of(round(measured, places)) != rubric.band_of(measured):
        places += 1
    return f"{measured:z.{places}f}"


def _dated(title: str) -> str:
    today = date.today()
    marked = f"{title}, marked" if title else "Marked"
    return f"{marked} on {today.day} {today:%B %Y}"


def _about_mistakes(game: Game, is_self_play: bool) -> str:
    sentences = [_MISTAKES_IN_SELF_PLAY] if is_self_play else []
    sentences.append("A hand is soft if an Ace counts 11 in it, and otherwise hard.")
    if "seat" in game.fields:
        sentences.append("Seats are numbered from 0, so player 1 has seat 0.")
    return " ".join(sentences)


@dataclass(frozen=True)
class _ShownMistake:
    """A row of the table of mistakes."""

    hand: str
    """The hand as `evaluate` names it."""
    in_words: str
    cells: tuple[str, str, str, str, str]
    """The entries under `_COLUMNS`."""

    @staticmethod
    def of(one: Mistake, game: Game) -> "_ShownMistake":
        move, best = (game.move_name(one.observation, action) for action in (one.move, one.best))
        often = _plain(float(f"{1000 * one.frequency:.3g}"))
        cells = move, best, often, _figure(one.loss, 4), _figure(one.cost, 6)
        return _ShownMistake(one.hand, game.hand_in_words(one.observation), cells)

    def __str__(self) -> str:
        move, best, _, _, cost = self.cells
        return f"{self.hand}: {move} instead of {best} costs {cost} a round"


@dataclass(frozen=True)
class Upload:
    """How a student's mark reaches the course site. The default is for a mark that goes to no site."""

    scale: Scale | None = None
    """The assignment's scale on the site, or None to show the rubric's own points."""
    remark: str = ""
    """A sentence for the student, if the site does not simply get the mark that they are shown."""


class Feedback:
    """What one student is told. It keeps no `Evaluation`, so that a whole class's feedback fits in memory."""

    def __init__(self, marked: Marked, marker: Marker) -> None:
        self.name, self.reason, self.points = marked.submission.name, marked.reason, marked.points
        self.rubric, result = marker.rubric, marked.result
        self.is_self_play = self.rubric.measure == "nash_conv"
        self.heading, self.measure = ("NashConv", "NashConv") if self.is_self_play else ("Regret", "regret")
        self.explanation = [_NASH_CONV if self.is_self_play else _REGRET, meaning_of_a_value(marker.env.game)]
        self.about_mistakes = _about_mistakes(marker.env.game, self.is_self_play)
        self.remarks: list[str] = []
        self.band: int | None = None
        self.measured = self.verdict = ""
        self.mistakes: list[_ShownMistake] = []
        self.facts: list[tuple[str, str]] = []
        if result is None:
            return
        measured = getattr(result, self.rubric.measure)
        self.band, self.measured = self.rubric.band_of(measured), _in_its_band(measured, self.rubric)
        if marked.submission.late:
            self.remarks.append("This work was handed in late. The mark above has no penalty for that.")
        if marked.submission.group_size > 1:
            self.remarks.append(f"This work was handed in by a group of {marked.submission.group_size}.")
        if marker.key is not None:
            is_shared = marked.submission.group_size > 1
            whose = "the member's variant on which it earns most" if is_shared else "your own variant"
            self.remarks.append(f"The rules differ from student to student, and this work is marked on {whose}.")
        self._find_mistakes(result)
        self.facts = [("Graded file", ", ".join(marked.files)), ("Rules", in_words(marked.caption))]
        self.facts += self._facts(result)

    def _find_mistakes(self, result: Evaluation) -> None:
        """List the costliest mistakes. However small they are, they matter to a student who lost points by them."""
        has_full_marks = self.points == self.rubric.full_marks
        least = TOO_SMALL if has_full_marks else 0
        costliest = [one for one in result.costliest(_MISTAKES_SHOWN) if one.move]
        self.mistakes = [_ShownMistake.of(one, result.policy.game) for one in costliest if one.cost > least]
        if has_full_marks and not self.mistakes:
            self.verdict = "You made no mistakes that matter." if costliest else "You made no mistakes."

    def _facts(self, result: Evaluation) -> list[tuple[str, str]]:
        """Return the details of the evaluation, as (label, text) pairs."""
        facts = [("Read as", result.read_as), ("Value of a round", f"{result.value:+.6f} ({result.method})")]
        is_marked_on_it = not self.is_self_play and result.regret_interval is None
        facts.append(
            (f"Regret from the {result.regret_from}", self.measured if is_marked_on_it else result.regret_text)
        )
        if result.exploitability:
            gains = (f"player {number} gains {gain:z.6f}" for number, gain in enumerate(result.exploitability.gains, 1))
            facts.append(("NashConv", f"{self.measured} ({join_words(gains)})"))
        return facts + [("Note", note) for note in result.all_notes()]

    def _mark(self, points: float, upload: Upload) -> str:
        """Return the rubric's `points` on the course site's scale."""
        return _plain(upload.scale.mark(self.rubric.share(points)) if upload.scale else points)

    def _maximum(self, upload: Upload) -> str:
        return _plain(upload.scale.maximum if upload.scale else self.rubric.full_marks)

    def _summary(self, upload: Upload) -> list[str]:
        """Return the sentences under the mark: what it rests on, and what the next band needs."""
        if self.points is None:
            return [f"Your submission could not be graded: {self.reason}.", *filter(None, [upload.remark])]
        standing = f"Your {self.measure} is {self.measured}"
        if above := self.rubric.band_above(self.points):
            limit, mark = _plain(above[0]), self._mark(above[1], upload)
            standing += f". The next band, for {mark} out of {self._maximum(upload)}, needs {limit} or less."
        else:
            standing += ", which earns full marks."
        return [standing, *self.remarks, *filter(None, [upload.remark])]

    def _bands(self, upload: Upload) -> TextTable:
        """Return the rubric on the course site's scale, with the student's own band pointed out."""
        limits = [_plain(limit) for limit, _ in self.rubric.bands]
        ranges = [f"{limits[0]} or less", *(f"over {low}, up to {high}" for low, high in pairwise(limits))]
        bands = zip([*ranges, f"over {limits[-1]}"], self.rubric.points_by_band, strict=True)
        rows = [
            (words, self._mark(points, upload), "your band" if band == self.band else "")
            for band, (words, points) in enumerate(bands)
        ]
        return TextTable("", (self.heading, f"Out of {self._maximum(upload)}", ""), rows)

    def text(self, title: str, upload: Upload) -> str:
        """Return the feedback as plain text. `title` names the assignment, and may be empty."""
        points = "none" if self.points is None else f"{self._mark(self.points, upload)} out of {self._maximum(upload)}"
        blocks = [
            f"Feedback for {self.name}\n{_dated(title)}",
            "\n".join([f"Points: {points}", *self._summary(upload)]),
            *(textwrap.fill(paragraph, _TEXT_WIDTH) for paragraph in self.explanation),
            f"The rubric:{self._bands(upload)}",
            self.verdict,
        ]
        if self.mistakes:
            lines = ["Your costliest mistakes, with what each costs a round:"]
            for one in self.mistakes:
                move, best, _, loss, cost = one.cells
                lines.append(f"  {cost}  {one.hand}: you {move}; the best is {best}, by {loss} each time.")
            example = f'"{self.mistakes[0].hand}" means: {self.mistakes[0].in_words}'
            blocks += ["\n".join(lines), textwrap.fill(f"{self.about_mistakes} {example}", _TEXT_WIDTH)]
        facts = (textwrap.fill(f"{label}: {fact}", _TEXT_WIDTH, subsequent_indent="  ") for label, fact in self.facts)
        return "\n\n".join(filter(None, [*blocks, "\n".join(facts)])) + "\n"

    def page(self, title: str, upload: Upload) -> str:
        """Return the feedback as a web page. `title` names the assignment, and may be empty."""
        return render_page(
            "grading/feedback.html",
            name=self.name,
            dated=_dated(title),
            mark=None if self.points is None else self._mark(self.points, upload),
            maximum=self._maximum(upload),
            summary=self._summary(upload),
            explanation=self.explanation,
            bands=self._bands(upload),
            verdict=self.verdict,
            about_mistakes=self.about_mistakes,
            mistakes=self.mistakes,
            columns=_COLUMNS,
            facts=self.facts,
        )

    def in_brief(self) -> str:
        """Return the one-line comment for Moodle's worksheet. It has no mark, since it stays if the mark is changed."""
        if self.points is None:
            return f"Not graded: {self.reason}."
        sentences = [f"{self.heading} {self.measured}."]
        if above := self.rubric.band_above(self.points):
            sentences.append(f"The next band needs {_plain(above[0])} or less.")
        worst = "; ".join(map(str, self.mistakes[:_MISTAKES_IN_BRIEF]))
        return " ".join([*sentences, f"Costliest mistakes: {worst}." if worst else self.verdict]).strip()
