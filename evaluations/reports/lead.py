"""A report's first page, which says for each game whether the policies beat the documented rule, and where."""

from dataclasses import dataclass

from ...core.intervals import Interval
from ..text_table import TextTable, interval_text, signed
from .findings import Findings, in_detail

_MOST_POLICIES, _MOST_DEPARTURES = 4, 3


@dataclass(frozen=True)
class Lead:
    """The answer for one game and set of rules."""

    verdict: str
    sentences: list[str]
    table: TextTable
    where: TextTable | None
    """The leading policy's largest departures from the rule, a sentence to a row."""


def _gain_text(gain: float, interval: Interval | None) -> str:
    places = 4 if abs(gain) >= 0.001 else 6
    return f"{signed(gain, places)} ({interval_text(interval, places) or 'exact'})"


def _table(findings: Findings) -> TextTable:
    rule, agents, rows = findings.documented, findings.agents, []
    for agent in agents[:_MOST_POLICIES]:
        gain = _gain_text(agent.value - rule.value, findings.gain_interval(agent))
        rows.append([agent.name, signed(agent.value, 4), gain, findings.verdict(agent)])
    rows.append(["the documented rule", signed(rule.value, 4), "", ""])
    if rule.optimum is not None:
        gain = _gain_text(rule.optimum - rule.value, rule.regret_interval)
        rows.append([f"the {rule.regret_from}", signed(rule.optimum, 4), gain, ""])
    title = f"The first {_MOST_POLICIES} of {len(agents)} policies" if len(agents) > _MOST_POLICIES else ""
    return TextTable(title, ["Policy", "Value", "Gain over the rule", "Beat the rule?"], rows)


def lead_of(findings: Findings) -> Lead:
    """Return the verdict on the policy with the highest value, with a table of the first few policies."""
    if not findings.agents:
        return Lead("", ["The documented rule is the only policy here."], _table(findings), None)
    first, where = findings.agents[0], None
    shown = in_detail(first)
    if shown.against and shown.against.sentences:
        who = first.name if shown is first else f"the median run of {first.name}"
        largest = [(sentence,) for sentence in shown.against.sentences[:_MOST_DEPARTURES]]
        where = TextTable(f"Where {who} departs most from the rule", (), largest)
    return Lead(findings.verdict(first), [findings.beside_the_rule(first), *findings.count()], _table(findings), where)
