"""Choosing the solver that scores a policy, and handing the policy to it."""

from typing import Any

import numpy as np

from ..agents.policy import Policy, PolicyTable
from ..core.compiled import Array
from ..games.blackjack.game import Blackjack
from ..games.game import Game
from ..games.twenty_one.game import TwentyOne
from ..solvers.analysis import TIE, Analysis
from ..solvers.blackjack_model import has_model, model_of
from ..solvers.by_hands import Played, Split, analyse_by_hands
from ..solvers.response import twenty_one_analysis
from ..solvers.showdown import is_exact


def reference_of(game: Game) -> str | None:
    """What regret is measured from, or None where the game has no exact solution."""
    if type(game) is TwentyOne:
        return "best response" if is_exact(game) else None
    if type(game) is Blackjack and game.counts is not None:
        return "best chart"
    return "optimum" if game.name in ("blackjack", "classic") else None


def situation_table(policy: Policy) -> Array:
    assert isinstance(policy.game, TwentyOne)
    table = policy.table
    return policy.game.by_situation(table.states.observations, table.played)


def _looked_up(table: PolicyTable) -> Played:
    return lambda observations: table.played[table.states.numbers(observations)]


def _split_play(policy: Policy) -> Played | None:
    """How the policy plays a split hand, if it does so without regard to the other hands."""
    game = policy.game
    assert isinstance(game, Blackjack)
    if game.ledger <= policy.ignores:
        return _looked_up(policy.table)
    if not policy.fits_a_table:
        return None
    alone, states = game.all_states(game.ledger), policy.table.states
    split = states.column("was_split") > 0
    places = states.column("insured")[split], alone.numbers(states.observations[split])
    shared = np.zeros((game.wager_steps + 1, len(alone), len(game.actions)))
    shared[places] = policy.table.played[split]
    if not np.allclose(shared[places], policy.table.played[split], rtol=0, atol=TIE):
        return None
    return lambda observations: shared[game.columns(observations)["insured"], alone.numbers(observations)]


def exact_analysis(policy: Policy, opponents: Any) -> tuple[Analysis, list[Split]] | None:
    """A policy's analysis, with any splits that it leaves to be simulated. None if there is no solver."""
    game = policy.game
    if reference_of(game) is None:
        return None
    if isinstance(game, TwentyOne):
        return twenty_one_analysis(game, opponents, situation_table(policy)), []
    if has_model(game):
        model = model_of(game)
        return model.analyse(_looked_up(policy.table)(model.observations)), []
    assert isinstance(game, Blackjack)
    return analyse_by_hands(
        game, _looked_up(policy.table) if policy.fits_a_table else policy.played, _split_play(policy)
    )
