"""An agent that has been read, and how it plays real cards."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from ...core.compiled import Array
from ...games.game import Game
from ...games.moves import TWIST
from ...games.policies.checking import BadAnswer
from ...games.policies.policy import refusal
from ...games.states import UNKNOWN, States
from .outputs import HIT_OR_STICK
from .wrappers.probing import AgentInput, AgentInputs, RecordingEnv


class Agent(ABC):
    """The user's own `thing`, whatever it is, behind one way of asking it."""

    only_hits_or_sticks = False
    """If so it is asked only where it may hit. Elsewhere it stands, declines insurance or bets the least."""
    impossible: States | None = None
    """States that cannot occur, about which it is not asked. It stands there."""
    names_moves = False
    """If so its answers are the game's moves, and not actions for the wrappers to turn into them."""
    gives: str | None = None
    is_recurrent = False
    is_known_to_repeat_itself = False
    reset: Callable[[], Any] | None = None
    """The user's own `reset`, once it is known that real play should call it before each episode."""
    reset_clears_something = False
    """If so, all its variables are put back after real play."""
    changes_itself = False
    """Whether its variables changed as it was read, so that the first questions may have filled its memory."""
    changed_its_answers = False

    def __init__(self, thing: Any, name: str, game: Game) -> None:
        self.name, self.game = name, game
        self.things: tuple[Any, ...] = (thing,)
        """The user's objects from which all of the agent's state can be reached."""

    @abstractmethod
    def answer(self, inputs: AgentInputs) -> Array:
        """A row of probabilities for each view, or just an action for each if actions are not numbered."""

    def is_asked(self, observations: Array) -> Array:
        asked = np.ones(len(observations), bool)
        if self.only_hits_or_sticks:
            asked &= self.game.masks(observations)[:, TWIST]
        if self.impossible is not None:
            asked &= self.impossible.numbers(observations) == UNKNOWN
        return asked

    def knows(self, inputs: AgentInputs) -> Array:
        return np.ones(len(inputs.observations), bool)

    def q_values(self, inputs: AgentInputs) -> Array:
        """The numbers behind `answer`, if it gives Q-values or logits."""
        raise NotImplementedError

    def begin_episode(self) -> None:  # noqa: B027 (most agents have nothing to forget)
        """Forget the last one."""

    def find_how_to_reset(self, play: Callable[[], None]) -> str:
        """Before it is played for real, see what `play` leaves in it. Returns a clause about what is done with that."""
        return ""

    def eval_mode(self) -> AbstractContextManager[Any]:
        """A context in which it can be asked."""
        return nullcontext()

    def about_other_moves(self) -> str:
        has_others = self.only_hits_or_sticks and len(self.game.actions) > HIT_OR_STICK
        return "it only hits or stands, and declines insurance" if has_others else ""

    def choose(self, inputs: AgentInputs) -> Array:
        try:
            return self.answer(inputs)
        except BadAnswer as answer:
            raise refusal(self.name, self.game, inputs.observations[answer.row], answer) from None


class Decision(NamedTuple):
    """One step of real play."""

    agent_input: AgentInput
    action: Any
    """What went into the wrappers. None if the move was made on the game itself."""
    probabilities: Array | None
    """Those that the agent gave, if it was asked for any."""
    move: int
    """What reached the game."""


def rollout(agent: Agent, recorder: RecordingEnv, rng: np.random.Generator) -> Iterator[Decision]:
    """The loop that a user would write, episode after episode without end."""
    while True:
        agent.begin_episode()
        if agent.reset:
            agent.reset()
        agent_input: AgentInput | None = recorder.begin()
        while agent_input is not None:
            action, move, probabilities = _decide(agent, agent_input, recorder.legal, rng)
            first, seen = len(recorder.moves), agent_input.copy()
            agent_input = recorder.play(action, instead=move)
            yield Decision(seen, action if move is None else None, probabilities, recorder.moves[first][1])


def _decide(
    agent: Agent, agent_input: AgentInput, legal: Array, rng: np.random.Generator
) -> tuple[Any, int | None, Array | None]:
    """An action for the wrappers, any move to be made instead of it, and the agent's probabilities."""
    inputs = AgentInputs.of(agent_input)
    if agent.only_hits_or_sticks and not legal[TWIST]:
        return 0, 0, None
    if not agent.knows(inputs)[0]:
        return 0, int(agent.game.documented_actions(inputs.observations)[0]), None
    choices = agent.choose(inputs)
    if choices.ndim == 1:
        return choices[0], None, None
    cumulative = choices[0].cumsum()
    action = int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))
    return (0, action, choices[0]) if agent.names_moves else (action, None, choices[0])
