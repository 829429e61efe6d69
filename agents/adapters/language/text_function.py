"""Calling a user's function from a prompt to a reply, or from a list of prompts to a list of replies."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ....core.errors import InputError
from ..input_output_hints import BATCHED, OBSERVATION, Hints
from ..object_graph import is_torch_module

_WRONG_INPUT = (TypeError, ValueError, AttributeError, LookupError, AssertionError)
"""The errors that a function of a list may raise when it is given a string. Any other is passed on at once."""


class _LoopedOver(TypeError):
    """A function has begun to loop over its first prompt, perhaps because it takes that for a list."""


class _FirstPrompt(str):
    """A prompt that refuses to be looped over, or a function of a list would make a call for each character."""

    is_on_trial = True

    def __iter__(self) -> Iterator[str]:
        if self.is_on_trial:
            raise _LoopedOver("it loops over the prompt")
        return super().__iter__()


def _is_a_list(replies: Any) -> bool:
    return isinstance(replies, Iterable) and not isinstance(replies, str | bytes | Mapping)


class TextFunction:
    """A user's language model. Unless `hints` say whether it takes a list, its first call shows."""

    def __init__(self, function: Any, hints: Hints) -> None:
        if not callable(function) or is_torch_module(function):
            raise InputError(
                f"a model that takes text is a function from a prompt to a reply, not {type(function).__name__}: "
                "for a Hugging Face model, score twentyone.LanguageModel(model).policies(env).greedy"
            )
        self.function = function
        self.name: str = getattr(function, "__name__", type(function).__name__)
        self.takes_lists = BATCHED in hints.words
        self._is_known = self.takes_lists or OBSERVATION in hints.words

    def replies_to(self, prompts: list[str]) -> list[Any]:
        """Return what the function gives for each prompt. Until `takes_lists` is true, there must be just one."""
        if not self._is_known:
            self._is_known = True
            return self._first_reply(prompts[0])
        if self.takes_lists:
            return self._checked(self.function(list(prompts)), len(prompts))
        return [self.function(prompts[0])]

    def _checked(self, replies: Any, count: int) -> list[Any]:
        if _is_a_list(replies):
            replies = list(replies)
        if not isinstance(replies, list) or len(replies) != count:
            raise InputError(f"{self.name} must return a list of {count}, a reply for each prompt, not {replies!r:.80}")
        return replies

    def _first_reply(self, prompt: str) -> list[Any]:
        on_trial = _FirstPrompt(prompt)
        try:
            reply = self.function(on_trial)
        except _WRONG_INPUT as failure:
            return self._first_reply_to_a_list(prompt, failure)
        finally:
            on_trial.is_on_trial = False
        if not isinstance(reply, list | tuple):
            return [reply]
        self.takes_lists = True
        return list(reply) if len(reply) == 1 else self.replies_to([prompt])

    def _first_reply_to_a_list(self, prompt: str, failure: Exception) -> list[Any]:
        """Try a list of one prompt, after the prompt itself has ended in `failure`."""
        try:
            replies = self.function([prompt])
        except _WRONG_INPUT as error:
            if isinstance(failure, _LoopedOver):  # it may want the characters
                with suppress(*_WRONG_INPUT):
                    return self.replies_to([prompt])
            raise InputError(
                f"{self.name} fails on a prompt ({failure!r}), and on a list of one ({error!r})"
            ) from failure
        self.takes_lists = _is_a_list(replies)
        return self._checked(replies, 1) if self.takes_lists else self.replies_to([prompt])
