"""`Diagnosis`, which `diagnose` returns, and how it is printed."""

import textwrap
from dataclasses import dataclass

from ..scoring.accuracy import Accuracy
from ..text_table import TextTable, notes_html, notes_text
from .causes import Finding

_WIDTH = 100


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `diagnose` has found in a learner's values. Print it for the verdict, the evidence and the line to check."""

    findings: list[Finding]
    """The bugs that are shown, each with its `evidence` and what to `check`. One bug can hide another."""
    is_undertrained: bool
    """Whether no bug is shown, and the values are still too rough to show one."""
    regret: float
    """The exact regret of the learner's policy, as `evaluate` gives it."""
    accuracy: Accuracy
    """The error and bias of its Q-values or its critic."""
    notes: list[str]
    """Remarks on what the learner seems to do that is no bug, and on how it was read."""
    read_as: str
    """One sentence on how the agent's input and output were interpreted."""

    @property
    def causes(self) -> list[str]:
        """The name of the bug that is shown, in a list, which is empty if none is."""
        return [finding.cause for finding in self.findings]

    @property
    def verdict(self) -> str:
        """The diagnosis in a sentence."""
        if self.findings:
            return f"{self.findings[0].what}."
        if self.is_undertrained:
            return "No bug is shown, but the values are still rough: train longer, with a learning rate that falls."
        if self.accuracy.of == "critic":
            return "No bug is shown: the critic is near the value of its own policy."
        return "No bug is shown: the Q-values satisfy the Bellman equation, to within their noise."

    def _table(self) -> TextTable:
        rows = []
        for finding in self.findings:
            rows += [("Cause", finding.cause), ("Evidence", finding.evidence), ("Check", finding.check)]
        rows += [
            ("Regret", f"{self.regret:.6f} (exact)"),
            ("Values", self.accuracy.row()[1]),
            ("Read as", self.read_as),
        ]
        return TextTable(self.verdict, (), rows)

    def __repr__(self) -> str:
        table = self._table()
        lines = [
            textwrap.fill(text, _WIDTH, initial_indent=f"  {name:10}", subsequent_indent=" " * 12)
            for name, text in table.rows
        ]
        return "\n".join([table.title, *lines]) + notes_text(self.notes)

    def _repr_html_(self) -> str:
        return self._table().html() + notes_html(self.notes)
