"""A student's feedback: as a web page, as text, and as one line for the course site."""

from functools import cached_property

from ..policy_diff.differences import TOO_SMALL, Mistake, mistakes_table
from ..reports.templating import render_page
from ..text_table import TextTable
from .marker import Marked

_MISTAKES_SHOWN, _MISTAKES_IN_BRIEF = 10, 3


class Feedback:
    def __init__(self, marked: Marked, full_marks: float) -> None:
        self.marked, self.result, self.full_marks = marked, marked.result, full_marks
        costliest = self.result.departures(_MISTAKES_SHOWN) if self.result else []
        self.losses = [one for one in costliest if one.move and one.gain < -TOO_SMALL]
        self.mistakes = [Mistake.of(one) for one in self.losses]

    @cached_property
    def facts(self) -> list[tuple[str, str]]:
        """The feedback's (label, text) pairs, with the points first. Empty for work that was not graded."""
        result = self.result
        if result is None:
            return []
        facts = [
            ("Points", f"{self.marked.points:g} out of {self.full_marks:g}"),
            ("Rules", result.rules),
            ("Read as", result.read_as),
            ("Value of a round", f"{result.value:+.6f} ({result.method})"),
            (f"Regret from the {result.regret_from}", result.regret_text),
        ]
        if result.nash_conv is not None:
            facts.append(("NashConv", f"{result.nash_conv:.6f}"))
        return facts + [("Note", note) for note in result.all_notes()]

    @property
    def _verdict(self) -> str:
        if self.result is None:
            return f"Your submission could not be graded: {self.marked.reason}"
        if self.mistakes:
            return "Your costliest mistakes, with what each costs a round:"
        return "You made no mistakes that matter." if self.result.mistakes else "You made no mistakes."

    def text(self) -> str:
        facts = [f"{name}: {fact}" for name, fact in self.facts]
        mistakes = [
            f"  {one.cost:.6f}  {one.hand}: you {one.move}; the best is {one.best}, by {one.loss:.4f} each time."
            for one in self.mistakes
        ]
        opening = [f"Feedback for {self.marked.submission.name}", "", *facts, *([""] if facts else [])]
        return "\n".join([*opening, self._verdict, *mistakes, ""])

    def page(self) -> str:
        return render_page(
            "grading/feedback.html",
            name=self.marked.submission.name,
            points=self.result and f"{self.marked.points:g} points out of {self.full_marks:g}",
            facts=TextTable("", (), [("Graded file", ", ".join(self.marked.files)), *self.facts[1:]]),
            verdict=self._verdict,
            mistakes=self.mistakes and mistakes_table(self.losses),
        )

    def in_brief(self) -> str:
        """Return the one-line comment that goes in Moodle's worksheet."""
        if self.result is None:
            return f"Not graded: {self.marked.reason}."
        regret, nash_conv = self.result.regret, self.result.nash_conv
        measure = f"Regret {regret:.6f}." if nash_conv is None else f"NashConv {nash_conv:.6f}."
        worst = "; ".join(map(str, self.mistakes[:_MISTAKES_IN_BRIEF]))
        return f"{measure} Costliest mistakes: {worst}." if worst else f"{measure} {self._verdict}"
