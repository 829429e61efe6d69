"""A Twenty-One card for a family to print: the totals on which each player should stick."""

from pathlib import Path

from ...core.errors import InputError, join_words
from ...core.files import write_file
from ...envs.common.card_env import CardEnv
from ...games.baselines import STICKING_TOTALS
from ...games.cards import LIMIT
from ...games.moves import DEALER_STANDS
from ...games.policies.built_in import baseline
from ...games.wording import by_value
from ...solvers.protocols import Lines, SolvesSeats
from ..scoring.policy_value import score
from ..scoring.result import not_built_in
from ..simulation.sampling import SimulationBudget
from ..solving.solution import Solution
from .templating import render_page

_TWIST, _NO_SUCH_HAND = "twist", "\N{EN DASH}"
_PLACES = ("first", "second", "third", "fourth")
_HABITS = {
    **{f"stick-{total}": f"sticks on {total} or more" for total in STICKING_TOTALS},
    f"stick-{LIMIT}": f"sticks only on {LIMIT}",
    f"stick-{LIMIT + 1}": "always twists",
    "dealer": f"sticks on {DEALER_STANDS} or more",
    "random": "tosses a coin to choose",
    "never-bust": "never risks going bust",
    "four-lines": "follows the four lines under “How to play” in the manual",
    "equilibrium": "plays like an expert among experts (the Nash equilibrium)",
}
"""What an opponent does, by the name of its built-in policy."""
_SCORING = {
    "tally": ("wins", "A shared win counts as a win."),
    "share": ("points", "A win is 1 point, and players who share a win share the point."),
    "signed": ("points", "A win is 1 point, a shared win is 0, and a loss takes 1 point away."),
}
"""For each `reward`, what a value counts, and how."""


def _cell(total: int | None) -> str:
    if total is None:
        return _NO_SUCH_HAND
    return _TWIST if total > LIMIT else str(total)


def _rows(lines: Lines) -> dict[str, list[str]]:
    """Return the cells of each of a seat's lines: the hard totals by cards held, and then the soft totals."""
    return {
        line: [_cell(totals[is_soft]) for is_soft in (0, 1) for totals in by_cards.values()]
        for line, by_cards in lines.items()
    }


def _place(seat: int, players: int) -> str:
    return "You are the dealer, and play last" if seat == players - 1 else f"You play {_PLACES[seat]}"


def _opponents(env: CardEnv) -> str:
    """Return a clause on how the other players are taken to play."""
    given, players = env.other_players["opponents"], env.game.options()["players"]
    names = [given] if isinstance(given, str) else given
    own = {name.partition(" #")[0] for name, _ in not_built_in(env.others_read_as)}  # a file may have a built-in's name
    habits = [_HABITS[name] if name in _HABITS.keys() - own else f"plays the “{name}” way" for name in names]
    if len(set(habits)) == 1:
        return f"{'the other player' if players == 2 else 'everyone else'} {habits[0]}"
    if len(habits) == players:
        who = [*(f"whoever plays {place}" for place in _PLACES[: players - 1]), "the dealer"]
    else:
        who = [f"the {place} of the others" for place in _PLACES[: players - 1]]
    return join_words(f"{one} {habit}" for one, habit in zip(who, habits, strict=True))


def _cards(env: CardEnv) -> str:
    """Return what the round is dealt from."""
    options = env.game.options()
    if options["card_weights"] is not None:
        return f"a pack that never runs out, mixed in these amounts ({by_value(options['card_weights'])})"
    return "one pack, shuffled for each round" if options["decks"] else "a pack that never runs out"


def write_card(solution: Solution, path: Path) -> None:
    """Write an HTML strategy card for a solution of Twenty-One, with its value. Other games raise `InputError`."""
    solver, env = solution.solver, solution.env
    if not solution.evaluation.objective.is_plain:
        raise InputError("a card of each seat's play is made with no gamma or utility: save a chart or a picture")
    if not isinstance(solver, SolvesSeats):
        raise InputError(
            f"a card of each seat's play is for twenty-one, not {env.game.name}: save a chart or a picture"
        )
    card, options = solver.seat_card(), env.game.options()
    own, rule = score([card.policy, baseline("dealer", env.game)], env, SimulationBudget()).each
    places = {_place(seat, options["players"]): _rows(lines) for seat, lines in card.sticks_from.items()}
    counted, scoring = _SCORING[options["reward"]]
    page = render_page(
        "reports/strategy_card.html",
        players=options["players"],
        cards=_cards(env),
        opponents=_opponents(env),
        has_upcard=options["dealer_upcard"],
        places=places,
        has_dashes=any(_NO_SUCH_HAND in cells for rows in places.values() for cells in rows.values()),
        counted=counted,
        scoring=scoring,
        own=round(1000 * own.value),
        rule=round(1000 * rule.value),
        best=round(1000 * solution.value),
    )
    write_file(path, page)
