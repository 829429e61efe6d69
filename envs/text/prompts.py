"""How a game's observation becomes a prompt, and a reply an action."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from ...core.errors import InputError, join_words
from ...games.game import Game
from ...games.synonyms import action_named
from ..common.card_env import action_number
from .replies import read_reply


@dataclass(frozen=True)
class Question:
    """What a prompt is made from. It leaves out whatever cannot change the best move, such as other split hands."""

    rules: str
    """The rules in force, as a paragraph."""
    hand: str
    """What the player sees, as sentences."""
    moves: tuple[str, ...]
    """The names of the legal moves. The first is action 0."""
    fields: dict[str, int]
    """The fields of the observation, by name."""


PromptFunction: TypeAlias = Callable[[Question], str]
Parser: TypeAlias = Callable[[str, Sequence[str]], str | int | None]


def default_prompt(question: Question) -> str:
    return f"{question.rules}\n\n{question.hand}\nReply with {join_words(question.moves, 'or')}."


@dataclass(frozen=True)
class TextFormat:
    """A game, with the function that writes its prompts and the one that reads the replies."""

    game: Game
    prompt: PromptFunction = default_prompt
    parse: Parser = read_reply

    def __post_init__(self) -> None:
        for name, function in (("prompt", self.prompt), ("parse", self.parse)):
            if not callable(function):
                raise InputError(f"{name} must be a function, not {function!r:.60}")

    def question_at(self, observation: Any) -> Question:
        game, observation = self.game, np.asarray(observation)
        legal = np.flatnonzero(game.masks(observation))
        moves = tuple(game.move_name(observation, game.actions[action]) for action in legal)
        left_out = game.irrelevant_fields
        fields = {field: value for field, value in game.decode(observation).items() if field not in left_out}
        return Question(game.rules_in_words, game.hand_in_words(observation), moves, fields)

    def prompt_for(self, question: Question) -> str:
        prompt = self.prompt(question)
        if not isinstance(prompt, str) or not prompt:
            raise InputError(f"the prompt function must return some text, and it returned {prompt!r:.60}")
        return prompt

    def action_of(self, move: str, moves: Sequence[str]) -> int | None:
        """Return the action that `move` names, legal or not, or None. `moves` are the legal ones."""
        if move == moves[0]:  # which may have a name of its own here, such as "decline"
            return 0
        if move in self.game.actions:
            return self.game.actions.index(move)
        return action_named(move, self.game.actions)

    def action_in(self, reply: str, moves: Sequence[str]) -> int | None:
        """Return the action that a reply asks for, legal or not, or None if it cannot be read."""
        move = self.parse(reply, moves)
        if move is None:
            return None
        if isinstance(move, Integral):
            return action_number(self.game, move)
        if not isinstance(move, str):
            raise InputError(f"the parser must return a move's name, an action or None, and it returned {move!r:.60}")
        return self.action_of(move, moves)
