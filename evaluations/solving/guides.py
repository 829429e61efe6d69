"""What `twentyone solve` adds to a solution: each rule option's effect on value, and advice for multi-round games."""

import warnings

from ...core.errors import InputError
from ...core.progress import Progress
from ...envs.common.card_env import CardEnv
from ...solvers.protocols import CountsCards
from ...solvers.solver import solver_for
from ..text_table import Printout, TextTable, signed
from .counting import counting_guide
from .match_play import match_guide
from .solve import solve


def option_effects(env: CardEnv, progress: Progress | None = None) -> Printout:
    """Return the change in the value of the best play when each of the game's options is changed, one at a time."""
    env = env.round_env()
    base, now, options = solve(env).value, env.game.options(), env.game.declared_options()
    changes = [(name, value) for name in options for value in options[name].priced if value != now[name]]
    effects, rows = [], []
    for done, (name, setting) in enumerate(changes, start=1):
        try:
            with warnings.catch_warnings(action="ignore"):
                changed = env.with_option(name, setting)
        except InputError:  # a given composition may be too small for more hands
            continue
        solved = solve(changed)
        value, effect, method = solved.value, solved.value - base, solved.method
        effects.append({"option": name, "setting": setting, "value": value, "effect": effect, "method": method})
        rows.append((f"{name}={setting}", signed(value), signed(effect), method))
        if progress:
            progress(done, len(changes))
    table = TextTable("What each option is worth", ("Option", "Value", "Effect", "Method"), rows)
    return Printout({"effects": effects}, [table])


def guide_for(env: CardEnv, progress: Progress | None = None) -> Printout:
    """Return a guide to counting cards, or to adapting to a match's score. It is empty for a game that has neither."""
    solver = solver_for(env.game, env.opponents)
    if isinstance(solver, CountsCards):
        return counting_guide(solver, progress)
    guide = match_guide(env, progress)
    return Printout(guide.to_dict(), guide.tables(), guide.notes) if guide else Printout()
