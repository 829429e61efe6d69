"""The result of reading an agent."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Reading:
    """What an agent was taken to be, in words that make a sentence."""

    what: str
    takes: str = "the game's own observation"
    gives: str = "the game's own moves"
    evidence: tuple[str, ...] = ()
    """Why it was read so, and what else its score rests on. Each is a clause."""

    def adding(self, *evidence: str) -> "Reading":
        new = [clause for clause in evidence if clause and clause not in self.evidence]
        return replace(self, evidence=(*self.evidence, *new))

    def clauses(self) -> str:
        return "; ".join([f"{self.what} that takes {self.takes} and gives {self.gives}", *self.evidence])

    def __str__(self) -> str:
        sentence = self.clauses()
        return f"{sentence[0].upper()}{sentence[1:]}."
