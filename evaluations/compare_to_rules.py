"""Show where policies differ from hitting below 17, and what they gain: python evaluations/compare_to_rules.py -h"""

import argparse

import twentyone
from twentyone.agents.adapters.wrappers.stack import UserEnv
from twentyone.evaluations.reports.findings import findings_by_rules, findings_for, in_detail


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", help="run or sweep folders, policy files, charts or names")
    parser.add_argument("--game", help="by default, the game and the rules that each was made for")
    given = parser.parse_args()
    policies = list(dict.fromkeys([*given.policies, "optimal", "dealer", "never-bust", "random"]))
    try:
        game = given.game
        for findings in [findings_for(policies, UserEnv(game))] if game else findings_by_rules(policies, {}, {}):
            print(findings.env.caption())
            for result in findings.ranking:
                print(f"{result.value:+.6f} ({result.how_scored})  {result.label}")
            for result in findings.agents if given.policies else findings.agents[:1]:
                if against := in_detail(result).against:
                    print(f"\n{result.name}, against the documented rule: {against.gap_text}")
                    print(*(f"  {sentence}" for sentence in against.sentences), sep="\n")
            print()
    except twentyone.InputError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
