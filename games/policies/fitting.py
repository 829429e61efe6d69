"""Using a policy under other rules than it was made for."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ..game import Game
from .policy import Batch, Policy


def _on_part(
    game: Game,
    inner: Batch,
    asked: Batch,
    actions: Array,
    name: str,
    ignores: Iterable[str],
    knows: Batch | None,
    notes: Iterable[str],
) -> Policy:
    """A policy that takes action 0 except where `asked`. There, `inner` gives probabilities for `actions`."""

    def function(observations: Array) -> Array:
        probabilities = np.zeros((len(observations), len(game.actions)))
        rows = asked(observations)
        probabilities[~rows, 0] = 1
        if rows.any():
            probabilities[np.ix_(rows, actions)] = inner(observations[rows])
        return probabilities

    known = None if knows is None else lambda batch: ~asked(batch) | knows(batch)
    return Policy(game, function, name, ignores, known, notes)


def _check_fields(policy: Policy, game: Game) -> None:
    source, problems = policy.game, []
    for field, size in source.sizes.items():
        if field not in policy.ignores and game.sizes.get(field) != size:
            here = f"{game.sizes[field]} here" if field in game.sizes else "is absent here"
            problems.append(f"{field} has {size} values there and {here}")
    if not source.ledger <= policy.ignores:
        problems += [f"{field} is new here" for field in sorted(game.ledger - source.ledger)]
    problems += [f"there is no action {name!r} here" for name in source.actions[1:] if name not in game.actions]
    if problems:
        made_for = _other_options(source, game)
        raise InputError(f"{policy.name} was made for {made_for} and does not fit these rules: {'; '.join(problems)}")


def _other_options(source: Game, game: Game) -> str:
    here = game.options()
    return ", ".join(f"{key}={value}" for key, value in source.options().items() if here.get(key, value) != value)


def fit(policy: Policy, game: Game) -> Policy:
    """The same policy in `game`, matching fields and actions by name, or an error that says what differs.

    A rule or a chart chooses among the moves that are legal in `game`. A hit-or-stick policy declines
    insurance, a policy for one round makes the smallest bet, and no policy is shown what it never saw.
    """
    source = policy.game
    if source == game:
        return policy
    if source.name not in (game.name, *game.simpler_games):
        raise InputError(f"{policy.name} is a policy for {source.name}, not for {game.name}")
    reading = policy.reading
    if made_for := _other_options(source, game):
        reading = reading.adding(f"it was made for {made_for}")
    rules = game if game.name == source.name else game.round
    fitted = policy.remake(rules) if policy.remake and rules.name == source.name else policy
    if fitted.game != game:
        if hidden := fitted.game.unseen - game.unseen:
            reading = reading.adding(f"it never saw {', '.join(sorted(hidden))}, so that is hidden from it")
        fitted = _by_names(fitted, game)
    return fitted.labelled(policy.name, reading)


def _by_names(policy: Policy, game: Game) -> Policy:
    _check_fields(policy, game)
    source = policy.game
    read = [field for field in source.fields if field not in policy.ignores | source.unseen]

    def project(observations: Array) -> Array:
        seen = game.columns(observations)
        return source.rows(**{"total": 0 * seen["total"]} | {field: seen[field] for field in read}).astype(np.int64)

    def asked(observations: Array) -> Array:
        unknown_steps = [game.fields.index(flag) for flag in game.step_flags if flag not in source.fields]
        return np.asarray(~observations[:, unknown_steps].any(axis=1))

    names = (game.actions[0], *source.actions[1:])  # action 0 is the same move under any name
    knows = policy.knows
    fitted = _on_part(
        game,
        lambda batch: policy(project(batch)),
        asked,
        np.array([game.actions.index(name) for name in names]),
        policy.name,
        set(game.fields) - set(read),
        None if knows is None else lambda batch: knows(project(batch)),
        policy.notes,
    )
    fitted.is_slow = policy.is_slow
    if policy.remake:
        fitted.remake = partial(fit, policy)
    return fitted
