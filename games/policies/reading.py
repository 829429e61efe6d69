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
