"""How an agent is described in results: its name, its notes, and how its inputs and outputs were interpreted."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

from ..game import Game


@dataclass(frozen=True)
class Reading:
    """An account of how a user's agent was interpreted. `str` gives the sentence that results show as `read_as`.

    The sentence is "{what} that takes {takes} and gives {gives}", followed by the `evidence`.
    """

    what: str
    takes: str = "the game's own observation"
    gives: str = "the game's own moves"
    evidence: tuple[str, ...] = ()
    """Clauses on why the agent was interpreted in this way, and on what else its score depends."""
    doubts: tuple[str, ...] = ()
    """Possible faults in the interpretation, with their remedies. Each becomes a note, after the agent's name."""
    made_for: str = ""
    """The rules that the agent was made for, where they differ from the rules that it plays under."""
    unreadable_replies: int | None = None
    """For a language model that was asked for replies, how many of them named no single move."""

    def doubting(self, *doubts: str) -> "Reading":
        """Return a copy with more warnings that the agent may be misinterpreted. Empty or known ones are skipped."""
        new = [doubt for doubt in doubts if doubt and doubt not in self.doubts]
        return replace(self, doubts=(*self.doubts, *new))

    def made_also_for(self, rules: str) -> "Reading":
        """Return a copy that also records, in `made_for` and in its sentence, that the agent was made for `rules`."""
        if not rules:
            return self
        made_for = ", ".join(filter(None, (self.made_for, rules)))
        return replace(self.adding(f"it was made for {rules}"), made_for=made_for)

    def adding(self, *evidence: str) -> "Reading":
        """Return a copy with more clauses on how the agent was interpreted. Empty or known ones are skipped."""
        new = [clause for clause in evidence if clause and clause not in self.evidence]
        return replace(self, evidence=(*self.evidence, *new))

    def clauses(self) -> str:
        """Return the sentence on how the agent was interpreted, without its capital letter and full stop."""
        return "; ".join([f"{self.what} that takes {self.takes} and gives {self.gives}", *self.evidence])

    def __str__(self) -> str:
        sentence = self.clauses()
        return f"{sentence[0].upper()}{sentence[1:]}."


class Described:
    """The base class of all that can be scored: a `Policy`, or an agent that must be run in its environment."""

    is_slow = False
    """Whether each action takes milliseconds to choose, so that a simulation is short by default."""
    is_documented = False
    """Whether this is the policy that results call "the documented rule", which takes a card below 17."""
    reading = Reading("a Policy")

    def __init__(self, game: Game, name: str, notes: Iterable[str]) -> None:
        self.game, self.name, self.notes = game, name, list(notes)

    def labelled(self, name: str | None = None, reading: Reading | None = None) -> Self:
        """Return a copy with another name, or another account of how the agent was interpreted."""
        policy = copy(self)
        policy.name, policy.reading = self.name if name is None else name, reading or self.reading
        return policy

    @property
    def label(self) -> str:
        """The name to show in results, with "(the documented rule)" added for the policy that hits below 17."""
        if self.is_documented and "documented" not in self.name:
            return f"{self.name} (the documented rule)"
        return self.name

    @property
    def read_as(self) -> str:
        """One sentence on how the agent's inputs and outputs were interpreted."""
        return str(self.reading)

    @property
    def other_rules_note(self) -> str:
        """A note that the policy was made for other rules than it plays under, or else the empty string."""
        made_for = self.reading.made_for
        return made_for and f"{self.name} was made for {made_for}, and plays here under other rules"

    def all_notes(self) -> list[str]:
        """Return the policy's `notes`, and any warnings that it was made for other rules or may be misinterpreted."""
        doubts = [f"{self.name} {doubt}" for doubt in self.reading.doubts]
        return [*self.notes, *filter(None, [self.other_rules_note]), *doubts]
