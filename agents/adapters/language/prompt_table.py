"""The distinct prompts of a game, and the policy that an answer to each of them makes."""

from typing import NamedTuple

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError, join_words
from ....envs.text.prompts import TextFormat
from ....envs.text.wrapper import TextWrapper
from ....games.policies.policy import Policy, legal_in, table_policy
from ....games.protocols import Multiplayer
from ....games.states import UNKNOWN, States
from ..wrappers.stack import UserEnv, names_of

_WATCH_IT = "play the model in a TextWrapper yourself"


class Choice(NamedTuple):
    """A prompt, and the moves that are legal where it is shown."""

    prompt: str
    moves: tuple[str, ...]
    actions: tuple[int, ...]
    """The action of each of `moves`."""


def text_wrapper_of(env: UserEnv) -> TextWrapper | None:
    return next((wrapper for wrapper in env.wrappers if isinstance(wrapper, TextWrapper)), None)


def text_format_of(env: UserEnv) -> TextFormat:
    """Return the prompt function and the parser of `env`'s `TextWrapper`, or the default ones if it has none."""
    wrapper = text_wrapper_of(env)
    if others := [other for other in env.without_time_limit().wrappers if other is not wrapper]:
        raise InputError(
            f"prompts and replies are not followed through {names_of(others)}: "
            f"leave that out, or make its change in TextWrapper's prompt or parse, or {_WATCH_IT}"
        )
    return wrapper.text_format if wrapper else TextFormat(env.game)


class PromptTable:
    """Every distinct `Choice` that a game can put to the player. A state with one legal move is no choice."""

    def __init__(self, text_format: TextFormat) -> None:
        self.text_format, self.game = text_format, text_format.game
        states = self.game.states(self.game.irrelevant_fields)
        if states is None:
            shown = [field for field in self.game.fields if field not in self.game.round.fields]
            raise InputError(
                f"under these rules the {self.game.name} has too many prompts to ask them all, since they show "
                f"{join_words(field for field in shown if field not in self.game.irrelevant_fields)}: {_WATCH_IT}"
            )
        if isinstance(self.game, Multiplayer):
            in_own_seats = states.observations[self.game.is_own_seat(states.observations)]
            states = States(in_own_seats, states.fields, states.ignores)
        self.states = states
        self.choice_numbers = np.full(len(states), UNKNOWN)
        """By state, its index in `choices`, or UNKNOWN if it has one legal move."""
        legal, numbers = legal_in(self.game, states), dict[Choice, int]()
        for state in np.flatnonzero(legal.sum(axis=1) > 1):
            question = text_format.question_at(states.observations[state])
            prompt = text_format.prompt_for(question)
            if prompt != text_format.prompt_for(question):
                raise InputError(f"the prompt function gives several prompts for one hand: {_WATCH_IT}")
            choice = Choice(prompt, question.moves, tuple(np.flatnonzero(legal[state]).tolist()))
            self.choice_numbers[state] = numbers.setdefault(choice, len(numbers))
        self.choices = list(numbers)
        self.prompts = list(dict.fromkeys(choice.prompt for choice in self.choices))

    def policy(self, probabilities: Array, name: str) -> Policy:
        """Return the policy that has a row of action probabilities for each of `choices`."""
        by_state, has_choice = np.zeros((len(self.states), len(self.game.actions))), self.choice_numbers != UNKNOWN
        by_state[has_choice] = probabilities[self.choice_numbers[has_choice]]
        by_state[~has_choice, 0] = 1
        return table_policy(self.game, self.states, by_state, name)
