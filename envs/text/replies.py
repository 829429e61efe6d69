"""The default parser, which finds the move in a language model's reply. It reads words, and not their meaning."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ...games.moves import MOVES
from ...games.synonyms import OTHER_ACTION_NAMES, action_named

_TAG = r"(?:think|thinking|thought|reason|reasoning|analysis|scratchpad)[>\]]"
_REASONING = re.compile(rf"[<\[]{_TAG}.*?(?:[<\[]/{_TAG}|\Z)", re.DOTALL)
_REASONING_OPENED_BY_THE_PROMPT = re.compile(rf"\A.*[<\[]/{_TAG}", re.DOTALL)
_MARKED_ANSWER = re.compile(
    r"""
      <(?:answer|action|move)> ([^<]*)
    | \\boxed\{ (.*)
    | ["'] (?:answer|action|move|decision) ["'] \s*:\s* ["'] ([^"']*)
    | (?: ^[ -]* | (?<=[.!])[ ]+ ) (?: (?:my|the|final|best|recommended)[ ]+ )* (?:answer|action|move|decision)
      (?: [ ]*: | [ ]+is\b ) \s* ( (?:[^.!\n]|\.\d)* )
    """,
    re.VERBOSE | re.MULTILINE,
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.\d)+\??")
_CLAUSE_BREAK = re.compile(r"[,;(\u2014]| - |\b(?:but|so|because|since|as)\b")
_NEGATION = r"(?:\b(?:not|never|cannot|dont|avoid|rather than|instead of)|n't)\b"
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|second thoughts?)\b")
_DECLINING = ("decline", "decline insurance", "decline the insurance", "no insurance")
_GAP = "[ :$-]*"
"""What may stand between the words of a move, as in "double-down" or "bet: $2"."""


def read_reply(reply: str, moves: Sequence[str]) -> str | None:
    """Return the one move that a reply names, or None. `moves` are the legal ones, and the result may be another.

    Reasoning in tags is skipped. If the rest marks an answer, as in "Answer: hit", only the last such answer is read.
    If that names no move, a first or last sentence of the reply that is only a move still counts.
    """
    text = re.sub("[*_`#]", " ", reply.lower()).replace("\u2019", "'")
    text = _REASONING_OPENED_BY_THE_PROMPT.sub("", _REASONING.sub("\n", text))
    vocabulary = _vocabulary(tuple(moves))
    marked = _MARKED_ANSWER.findall(text)
    answer = "".join(marked[-1]) if marked else text
    if letter := re.fullmatch(r"\W*([a-z])\W*", answer):
        return vocabulary.move_of(letter[1])
    if not vocabulary.move.search(answer):  # as in "Hit. The best move is to take a card."
        return vocabulary.move_on_its_own(_sentences(text))
    return vocabulary.move_on_its_own(_sentences(answer)) or vocabulary.only_move_in(_sentences(answer))


def _sentences(text: str) -> list[str]:
    """Return the sentences of a text. Questions are left out, unless there is nothing else."""
    sentences = [sentence for sentence in _SENTENCE.findall(text) if re.search(r"\w", sentence)]
    return [sentence for sentence in sentences if not sentence.endswith("?")] or sentences


class _Vocabulary:
    """The words for moves. Those for a legal move lead to its name in `moves`, as "stay" may lead to "stick"."""

    def __init__(self, moves: tuple[str, ...]) -> None:
        legal = {_usual_name(move): move for move in moves}
        words = [*moves, *MOVES, *OTHER_ACTION_NAMES, *_DECLINING]
        self._moves = {re.sub(_GAP, "", word): legal.get(_usual_name(word), _usual_name(word)) for word in words}
        longest_first = sorted((word for word in words if len(word) > 1), key=len, reverse=True)
        any_word = "|".join(_GAP.join(map(re.escape, word.split())) for word in longest_first)
        self.move = re.compile(rf"\b(?:{any_word})\b(?!\.\d| *\d+/\d)")  # "bet 2.5" is not "bet 2"
        dealers = r"\bdealer +(?:must|will|would|may|might|could|can|has to|to)"
        self._not_chosen = re.compile(rf"(?:{_NEGATION}(?: +to)?|{dealers}) +{self.move.pattern}")

    def move_of(self, word: str) -> str | None:
        return self._moves.get(re.sub(_GAP, "", word))

    def move_on_its_own(self, sentences: list[str]) -> str | None:
        """Return the move that is the whole of the last or the first sentence, unless another such move differs."""
        found = [re.fullmatch(rf"\W*({self.move.pattern})\W*", sentence) for sentence in sentences]
        alone = [match and self.move_of(match[1]) for match in found]
        if len(set(alone) - {None}) != 1:
            return None
        if alone[-1] is None and not any(map(_SECOND_THOUGHTS.search, sentences)):
            return alone[0]
        return alone[-1]

    def only_move_in(self, sentences: list[str]) -> str | None:
        """Return the only move that is named, apart from the dealer's and those ruled out, as in "don't hit"."""
        named: set[str | None] = set()
        for sentence in sentences:
            for clause in _CLAUSE_BREAK.split(self._not_chosen.sub(" ", sentence)):
                words = self.move.findall(clause)
                if words and re.search(_NEGATION, clause):  # as in "I don't think that I should hit"
                    return None
                named.update(map(self.move_of, words))
        return named.pop() if len(named) == 1 else None


_vocabulary = lru_cache(maxsize=64)(_Vocabulary)


def _usual_name(word: str) -> str:
    """Return one name for all the words that mean a move, such as "hit" for "twist"."""
    if word in _DECLINING:
        return _DECLINING[0]
    action = action_named(word, MOVES)
    return word if action is None else MOVES[action]
