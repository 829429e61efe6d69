"""How an agent is described in results: its name, its notes, and how it was read."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

from ..game import Game


@dataclass(frozen=True)
class Reading:
    """What an agent was taken to be, in words that make a sentence."""

    what: str
    takes: str = "the game's own observation"
    gives: str = "the game's own moves"
    evidence: tuple[str, ...] = ()
    """Why it was read so, and what else its score rests on. Each is a clause."""
    doubts: tuple[str, ...] = ()
    """What may be wrong with it, and the remedy. Each makes a note, after the agent's name."""
    made_for: str = ""
    """The rules that the agent was made for, as far as they are not those that it plays under."""

    def doubting(self, *doubts: str) -> "Reading":
        new = [doubt for doubt in doubts if doubt and doubt not in self.doubts]
        return replace(self, doubts=(*self.doubts, *new))

    def made_also_for(self, rules: str) -> "Reading":
        if not rules:
            return self
        made_for = ", ".join(filter(None, (self.made_for, rules)))
        return replace(self.adding(f"it was made for {rules}"), made_for=made_for)

    def adding(self, *evidence: str) -> "Reading":
        new = [clause for clause in evidence if clause and clause not in self.evidence]
        return replace(self, evidence=(*self.evidence, *new))

    def clauses(self) -> str:
        return "; ".join([f"{self.what} that takes {self.takes} and gives {self.gives}", *self.evidence])

    def __str__(self) -> str:
        sentence = self.clauses()
        return f"{sentence[0].upper()}{sentence[1:]}."


class Described:
    """The base of all that can be scored: a `Policy`, or an agent that must be played for real."""

    is_slow = False
    """Whether each action takes milliseconds to choose, so that a simulation is short by default."""
    is_documented = False
    """Whether this is the documented rule, which takes a card below 17."""
    reading = Reading("a Policy")

    def __init__(self, game: Game, name: str, notes: Iterable[str]) -> None:
        self.game, self.name, self.notes = game, name, list(notes)

    def labelled(self, name: str | None = None, reading: Reading | None = None) -> Self:
        """Return a copy with another name, or another account of how it was read."""
        policy = copy(self)
        policy.name, policy.reading = self.name if name is None else name, reading or self.reading
        return policy

    @property
    def label(self) -> str:
        """The name to show in results, which points out the documented rule."""
        if self.is_documented and "documented" not in self.name:
            return f"{self.name} (the documented rule)"
        return self.name

    @property
    def read_as(self) -> str:
        """One sentence on how the agent was read."""
        return str(self.reading)

    @property
    def other_rules_note(self) -> str:
        """A note that the policy was made for other rules than it plays under, or else the empty string."""
        made_for = self.reading.made_for
        return made_for and f"{self.name} was made for {made_for}, and plays here under other rules"

    def all_notes(self) -> list[str]:
        """Return the policy's `notes`, with any doubts about how it was read."""
        doubts = [f"{self.name} {doubt}" for doubt in self.reading.doubts]
        return [*self.notes, *filter(None, [self.other_rules_note]), *doubts]
