"""Dealing the cards, or the hand, that `reset`'s options ask for."""

from collections.abc import Mapping
from typing import Any, Protocol

from ...core.compiled import Array
from ...core.errors import InputError, check_keys
from ...games.cards import hand_of, is_two_card_21
from ...games.game import Game
from ...games.moves import HIT, STAND
from .kernels import shuffle_and_stack

RESET_OPTIONS = ("cards", "hand", "upcard")
_REDEALS = 500


class StackableEnv(Protocol):
    """What dealing a start state needs of a `CardEnv`."""

    game: Game
    tables: Array

    def deal_from_the_stack(self) -> None: ...

    def move(self, action: int) -> None: ...

    def action_masks(self) -> Array: ...


def deal_start_state(env: StackableEnv, options: Mapping[str, Any]) -> None:
    """Begin an episode with the `cards`, `hand` and `upcard` in `options`.

    If another hand's natural ends the round before the player can decide on `hand`, the cards are dealt again.
    """
    check_keys("reset option", options, RESET_OPTIONS)
    cards, hand = env.game.start(options)
    needs_a_decision = bool(hand) and not is_two_card_21(hand_of(hand))
    for _ in range(_REDEALS):
        has_a_decision = _deal(env, cards, hits=hand[2:])
        if has_a_decision or not needs_a_decision:
            return
    raise InputError(f"the player never has a decision to make on the hand {options['hand']!r}")


def _deal(env: StackableEnv, cards: list[int], hits: list[int]) -> bool:
    """Deal the stack `cards`, and hit the player with the ranks in `hits`. Return whether a decision is then left."""
    shuffle_and_stack(env.game.episode, env.tables, hits + cards, env.game.counts_values)
    shoe, set_aside = env.tables[0].shoe, []
    if hits:
        set_aside = shoe.stack[len(cards) : shoe.stacked][::-1].tolist()
        shoe.stacked = len(cards)
    env.deal_from_the_stack()
    for card in set_aside:
        if _has_a_choice(env) and not env.action_masks()[HIT]:
            env.move(STAND)  # decline insurance
        if not env.action_masks()[HIT] or env.tables[0].done:
            return False
        shoe.stack[shoe.stacked] = card
        shoe.stacked += 1
        env.move(HIT)
    return _has_a_choice(env)


def _has_a_choice(env: StackableEnv) -> bool:
    return bool(env.action_masks()[1:].any())
