"""The figures in docs/counting.md: python benchmarks/counting_findings.py"""

from pathlib import Path

from measuring import report

import twentyone
from twentyone.evaluations.figures.plots import plot_edge

ROUNDS = 100_000_000
CASES = {
    "Flat bets": ("optimal", {}),
    "`hi-lo`": ("hi-lo", {}),
    '`hi-lo`, `insurance="ace"`': ("hi-lo", {"insurance": "ace"}),
    '`hi-lo`, `insurance="none"`': ("hi-lo", {"insurance": "none"}),
    '`hi-lo`, `preset="vegas"`': ("hi-lo", {"preset": "vegas"}),
}

if __name__ == "__main__":
    rows = []
    for name, (policy, rules) in CASES.items():
        result = twentyone.evaluate(policy, "shoe", simulate=ROUNDS, **rules)
        value = f"{result.value:+.4f} ± {result.interval[1] - result.value:.4f}"
        rows.append([name, value, f"{result.shoe.per_unit_bet:+.4f}", f"{result.shoe.risk_of_ruin(500):.1%}"])
    report(["Player", "Return a round", "For each unit bet", "Risk of ruin with 500"], rows)
    plot_edge(result).save(Path(__file__).parents[1] / "docs" / "images" / "edge.png")
