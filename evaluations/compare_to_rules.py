"""Rank policies against the documented rule and the optimum: python evaluations/compare_to_rules.py --help"""

import argparse

import twentyone


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", help="run folders, policy files, charts or names")
    parser.add_argument("--game", default="blackjack")
    given = parser.parse_args()
    try:
        ranking = twentyone.compare([*given.policies, "optimal", "dealer", "never-bust", "random"], given.game)
    except twentyone.InputError as error:
        parser.exit(2, f"error: {error}\n")
    for result in ranking:
        agreement = result.agreement.get("documented")
        follows = "" if agreement is None else f", follows the documented rule in {agreement:.0%} of its decisions"
        print(f"{result.value:+.6f} ({result.method})  {result.name}{follows}")


if __name__ == "__main__":
    main()
