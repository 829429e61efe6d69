"""The figures in docs/twenty-one-solved.md: python benchmarks/twenty_one_findings.py"""

import numpy as np
from measuring import report

import twentyone
from twentyone.evaluations.comparing.tournament import play_matches
from twentyone.games.twenty_one.game import TwentyOne
from twentyone.games.twenty_one.match_game import Match
from twentyone.solvers.twenty_one.best_response import seat_against

GAMES = {"2, one pack": TwentyOne(), **{str(n): TwentyOne(players=n, decks=None) for n in range(2, 6)}}
MATCHES = 2_000_000


def no_chasing(game: TwentyOne, seat: int, opponents: np.ndarray) -> float:
    """Return the value of playing three and four cards just as the best response plays two of the same total."""
    solved = seat_against(game, seat, opponents)
    kinds = [tuple(kind) for kind in solved.turn.kinds[: solved.turn.choices].tolist()]
    like_two = [kinds.index((2, soft, total)) if total < 21 else kinds.index((3, soft, 21)) for _, soft, total in kinds]
    return solved.value(
        solved.showdown.allowed(seat, solved.best[..., like_two] * (solved.turn.kinds[like_two, 2] < 21))
    )


def main() -> None:
    rules, seats, matches = [], [], []
    for name, game in GAMES.items():
        policy = twentyone.as_policy("equilibrium", game)
        table = policy.as_opponent()[None]
        nash, child, documented = (
            twentyone.evaluate(one, "twenty-one", opponents=policy, **game.options())
            for one in (policy, "four-lines", "stick-17")
        )
        plain = np.mean([no_chasing(game, seat, table) for seat in game.seats])
        rules.append(
            [
                name,
                *(f"{value:.4f}" for value in (nash.value, child.value, documented.value, nash.value - plain)),
                f"{nash.rates['trick']:.1%}",
            ]
        )
        values = np.array(nash.exploitability.values)
        seats.append([name, ", ".join(f"{value:.4f}" for value in values), f"{values[-1] - values[:-1].mean():+.4f}"])

        tallies = [values[(player - np.arange(10)) % game.players].sum() for player in range(game.players)]
        played = play_matches(Match(game), table, 0, 0, MATCHES)
        leads = played == played.max(axis=1, keepdims=True)
        shares = (leads / leads.sum(axis=1, keepdims=True)).mean(axis=0)
        matches.append(
            [
                name,
                ", ".join(f"{tally:.3f}" for tally in tallies),
                ", ".join(f"{share:.1%}" for share in shares),
            ]
        )
    report(
        [
            "Players",
            "Equilibrium",
            "`four-lines`",
            "Stick at 17",
            "Chasing tricks adds",
            "Rounds with a trick",
        ],
        rules,
    )
    report(["Players", "Value by seat, the dealer last", "Dealer, less the others' mean"], seats)
    report(["Players", "Mean tally by first seat", "Matches won by first seat"], matches)


if __name__ == "__main__":
    main()
