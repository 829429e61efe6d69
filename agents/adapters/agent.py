"""The interface behind which every user's agent is queried, and the loop in which an agent plays its environment."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from ...core.compiled import Array
from ...games.game import Game
from ...games.moves import TWIST
from ...games.policies.checking import BadAnswer
from ...games.policies.policy import refusal
from ...games.states import UNKNOWN, States
from .outputs import HIT_OR_STICK
from .save_restore import Backup
from .wrappers.one_hot import only_flattens
from .wrappers.probing import AgentInput, AgentInputs, RecordingEnv
from .wrappers.stack import UserEnv


class Agent(ABC):
    """A user's function, model or Q-table (`thing`), behind one interface for querying it."""

    only_hits_or_sticks = False
    """Whether the agent is queried only where it may hit. Elsewhere it stands, declines insurance or bets the least."""
    impossible: States | None = None
    """States that cannot occur. The agent is not queried there, and stands."""
    names_moves = False
    """Whether the agent's answers are the game's own moves, and not actions for the wrappers to transform."""
    gives: str | None = None
    """What the agent returns: "action", "probabilities", "q_values" or "logits". None until that is known."""
    network: Any = None
    """The agent's torch module, if it has one."""
    needs_gradients = True
    """False once the agent's network is known to give the same answers under `torch.no_grad`."""
    is_recurrent = False
    is_known_to_repeat_itself = False
    """Whether the agent is deterministic by construction, as a Q-table is, and so needs no extra verification."""
    reset: Callable[[], Any] | None = None
    """The user's own `reset`, once it is known that a rollout should call it before each episode."""
    reset_clears_something = False
    """Whether the user's `reset` clears a per-episode memory, which is an attribute that changes during play.

    If so, all the agent's variables are restored after a rollout, to undo the calls of `reset`.
    """
    changes_itself = False
    """Whether the calls made to find its input format changed the agent's variables, perhaps filling its memory."""
    changed_its_answers = False
    """Whether the agent changed its variables, and then answered the same sample observations differently."""

    def __init__(self, thing: Any, name: str, game: Game) -> None:
        self.name, self.game = name, game
        self.things: tuple[Any, ...] = (thing,)
        """The user's objects from which all of the agent's state can be reached."""

    @abstractmethod
    def answer(self, inputs: AgentInputs) -> Array:
        """Return action probabilities for each input, or just an action for each if the actions are not `Discrete`."""

    def is_asked(self, observations: Array) -> Array:
        """Return whether the agent is queried at each observation. Where it is not, action 0 is played."""
        asked = np.ones(len(observations), bool)
        if self.only_hits_or_sticks:
            asked &= self.game.masks(observations)[:, TWIST]
        if self.impossible is not None:
            asked &= self.impossible.numbers(observations) == UNKNOWN
        return asked

    def where_asked(self, ask: Callable[[Array], Array], observations: Array) -> Array:
        """Return `ask`'s action probabilities at observations where the agent is queried, and action 0 elsewhere."""
        probabilities, asked = np.zeros((len(observations), len(self.game.actions))), self.is_asked(observations)
        probabilities[~asked, 0] = 1
        if asked.any():
            probabilities[asked] = ask(observations[asked])
        return probabilities

    def knows(self, inputs: AgentInputs) -> Array:
        """Return whether the agent has an action for each input. A Q-table may lack some states."""
        return np.ones(len(inputs.observations), bool)

    def q_values(self, inputs: AgentInputs) -> Array:
        """Return the agent's Q-values or logits, with a row for each input, if its output is one of those."""
        raise NotImplementedError

    def is_pure_network(self) -> bool:
        """Return whether the agent, as it is now, is a network that is known to have no memory or chance of its own."""
        return False

    def has_proved_pure(self) -> None:  # noqa: B027 (only a network is remembered)
        """Take note that the agent has passed the whole check, with no sign of memory or chance."""

    def is_pure_on(self, env: UserEnv) -> bool:
        """Return whether the agent is a pure network, and no code of a user's runs in the wrappers of `env`."""
        has_stock_wrappers = only_flattens(env) or (not env.wrappers and env.masker is None)
        return has_stock_wrappers and self.is_pure_network()

    def guard(self, env: UserEnv) -> AbstractContextManager[Any]:
        """Return a context that restores what queries in eval mode disturb, which for a pure network is nothing."""
        return nullcontext() if self.is_pure_on(env) else Backup(*self.things, env=env.layers)

    def begin_episode(self) -> None:  # noqa: B027 (most agents have nothing to forget)
        """Clear any recurrent state that is kept for the agent."""

    def find_how_to_reset(self, play: Callable[[], None]) -> str:
        """Decide whether rollouts call the user's `reset`, and return a phrase that tells the user which, or "".

        `play` runs a short rollout, to show which of the agent's attributes playing changes.
        """
        return ""

    @contextmanager
    def eval_mode(self) -> Iterator[None]:
        """Keep the agent's network, if it has one, in eval mode until the context ends."""
        modes = [(module, module.training) for module in (self.network.modules() if self.network is not None else ())]
        for module, _ in modes:
            module.training = False
        try:
            with nullcontext() if self.needs_gradients else sys.modules["torch"].no_grad():
                yield
        finally:
            for module, mode in modes:
                module.training = mode

    def about_other_moves(self) -> str:
        """Return a phrase that tells the user if the agent only hits or stands in a game with more actions, or ""."""
        has_others = self.only_hits_or_sticks and len(self.game.actions) > HIT_OR_STICK
        return "it only hits or stands, and declines insurance" if has_others else ""

    def choose(self, inputs: AgentInputs) -> Array:
        """Query the agent for action probabilities or actions. An invalid answer raises a readable `InputError`."""
        try:
            return self.answer(inputs)
        except BadAnswer as answer:
            raise refusal(self.name, self.game, inputs.observations[answer.row], answer) from None


class Decision(NamedTuple):
    """One step of a rollout."""

    agent_input: AgentInput
    action: Any
    """The action that the agent gave to the outermost wrapper, or None if the wrappers were bypassed."""
    probabilities: Array | None
    """The agent's action probabilities, if it gave any."""
    move: int
    """The action that reached the game."""


def rollout(agent: Agent, recorder: RecordingEnv, rng: np.random.Generator) -> Iterator[Decision]:
    """Play episode after episode without end, as a user's own loop would, and yield each step."""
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
    """Choose the agent's next step, and return (action, move, probabilities).

    The action goes through the user's wrappers. If the move is not None, the game plays it instead, bypassing them. The
    probabilities are the agent's own, or None if it gave none.
    """
    inputs = AgentInputs(agent_input.observation[None], lambda: [agent_input])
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
