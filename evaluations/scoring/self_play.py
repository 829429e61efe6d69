"""`evaluate` where there are no fixed opponents: one policy has every seat, or a list gives each seat its own.

Either way the result is that of one policy from a random seat, against copies of itself.
"""

from typing import Any

from ...agents.adapters.policy_reader import Reader
from ...agents.adapters.seats import by_seat, is_list_of_policies, read_seat
from ...agents.adapters.wrappers.stack import UserEnv
from ...core.errors import InputError
from ...envs.common.every_seat import check_wrappers, every_seat_in
from ...envs.common.factory import make_env
from ...envs.common.opponents import DOCUMENTED_OPPONENT, opponent_tables
from ...games.protocols import allows_self_play
from ...solvers.objective import Objective
from ..simulation.sampling import SimulationBudget
from .accuracy import NOT_ASKED_FOR, accuracy_later
from .diagnostics import evaluation_of
from .policy_value import score
from .result import Evaluation


def is_self_play(policy: object, env: object) -> bool:
    """Return whether `evaluate` is to put its policy, or its list of them, in every seat."""
    return is_list_of_policies(policy) or every_seat_in(env) is not None


def single_agent_env(env: Any, options: dict[str, Any]) -> UserEnv:
    """Return the single-agent environment on which the agents of `env` are read, or say why it has no self-play."""
    table = every_seat_in(env)
    if table is not None and not options:
        check_wrappers(env)
        if not allows_self_play(table.game):
            raise InputError(
                f"self-play is scored only for a round of twenty-one: score one seat of {table.game.name} with "
                f'evaluate(policy, "{table.game.name}", rules=...)'
            )
        return UserEnv(table.game.name, table.game.options())
    user_env = UserEnv(env, options)
    if not allows_self_play(user_env.game) or user_env.bare.other_players != {"opponents": DOCUMENTED_OPPONENT}:
        raise InputError(
            "a list of policies is for the seats of a round of twenty-one, with no seat or opponents option: "
            "to rank policies, use twentyone.compare"
        )
    return user_env


def evaluate_self_play(
    policy: Any, env: object, reader: Reader, objective: Objective, budget: SimulationBudget
) -> Evaluation:
    """Score `policy` in every seat of `env`, or each policy of a list in its own. `reader` has `single_agent_env`."""
    game = reader.env.game
    players, is_list = game.sizes["seat"], is_list_of_policies(policy)
    _check_arguments(policy, players, reader, objective)
    given, table = policy if is_list else [policy], every_seat_in(env)
    as_read, policies = zip(*(read_seat(one, reader, table) for one in given), strict=True)
    everyone = by_seat(policies) if is_list else policies[0]

    against_itself = make_env(game.name, game.options())
    against_itself.opponents = opponent_tables([everyone])
    names = [one.name for one in policies]
    against_itself.other_players = {"opponents": names if is_list else everyone.name}
    against_itself.others_read_as = {f"seat {seat}": str(one.reading) for seat, one in enumerate(policies) if is_list}
    result = evaluation_of(
        score([everyone], against_itself, budget, objective=objective).each[0],
        against_itself,
        budget,
        measurement=NOT_ASKED_FOR if is_list else accuracy_later(as_read[0], everyone, against_itself, objective),
        with_rates=True,
        with_exploitability=True,
    )
    result.seats = tuple(names if is_list else names * players)
    return result


def _check_arguments(policy: Any, players: int, reader: Reader, objective: Objective) -> None:
    if objective.gamma != 1:
        raise InputError("self-play is scored without gamma, since a table's steps are not those of any one seat")
    if is_list_of_policies(policy):
        if len(policy) != players:
            raise InputError(
                f"with players={players}, give a policy for each of the {players} seats, not {len(policy)}"
            )
        if reader.critic is not None:
            raise InputError("a critic goes with one policy, and not with a list of them")
        if reader.asking.needs_a_text_model:
            raise InputError("answers and samples go with one model: put each of a list through twentyone.as_policy")
    elif isinstance(policy, list | tuple) and len(policy) == players:
        raise InputError(
            "this list may be one Q-table, or a Q-table for each seat: make it one array, "
            "or put each item through twentyone.as_policy(item, env.game)"
        )
