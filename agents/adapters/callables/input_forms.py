"""The forms in which a callable may take its observation, and the agent that calls it in one of them."""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from numbers import Integral, Real
from typing import Any

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError, one_line
from ....games.fields import FIRST_FIELDS
from ....games.game import Game
from ....games.policies.checking import BadAnswer
from ....games.policies.policy import refusal
from ...formats.parsing.headers import ACTION, PROBABILITIES, Q_VALUES
from ..agent import Agent
from ..object_graph import is_tensor, is_torch_module
from ..outputs import (
    HIT_OR_STICK,
    LOGITS,
    absent_as_zero,
    are_probabilities,
    as_numbers,
    as_probabilities,
    has_names,
    stacked,
)
from ..wrappers.one_hot import one_hot
from ..wrappers.probing import AgentInput, AgentInputs, NotTabular, flat
from ..wrappers.stack import UserEnv
from .checked_networks import is_unchanged, remember
from .methods import MASK, Caller
from .stock_networks import SB3_PACKAGES, is_stock, small_copy

AS_IT_IS, TUPLE, ARRAY, ARGUMENTS, BATCH = "as it is", "a tuple", "an array", "separate arguments", "a batch"
BATCH_OF_ONE = "a batch of one"
_MUTABLE = (np.ndarray, list)
_ROUNDING = 0.01
"""How far from 1 a tuple may sum, and still be taken for probabilities."""


class WrongForm(InputError):
    """An agent did not take its input in the form that was tried: it raised an error, or gave one answer to a batch."""


class WrongType(WrongForm):
    """An agent raised `TypeError` on its input."""


@dataclass(frozen=True)
class InputForm:
    """How an observation is passed to a callable: which fields, in what container, and with what encoding."""

    fields: tuple[str, ...] | None
    """The game's fields that the agent takes, in order, or None for the environment's observation."""
    packing: str
    one_hot: bool = False
    tensor: str | None = None
    """The type of torch tensor that the agent takes, "float" or "long", if it takes one."""

    def __str__(self) -> str:
        what = "the environment's observation" if self.fields is None else f"({', '.join(self.fields)})"
        is_batch = self.packing in (BATCH, BATCH_OF_ONE)
        details = [] if self.packing == AS_IT_IS else [f"{'in' if is_batch else 'as'} {self.packing}"]
        if self.one_hot:
            details.insert(0, "one-hot")
        if self.tensor:
            details.append(f"of {self.tensor} tensors" if self.packing == BATCH else f"in a {self.tensor} tensor")
        return " ".join([what, *details])

    def select(self, agent_input: AgentInput, game: Game) -> Any:
        """Return the part of an input, single or batched, that the agent takes, one-hot encoded if the form says so."""
        if self.fields is None:
            return agent_input.shown
        sizes = game.sizes
        columns = agent_input.observation.take(list(map(list(sizes).index, self.fields)), axis=-1)
        return one_hot(columns, [sizes[field] for field in self.fields], np.float32) if self.one_hot else columns


class CalledAgent(Agent):
    """A callable agent, given its input in `form`. `gives` is its kind of output, or None to infer that."""

    def __init__(self, caller: Caller, env: UserEnv, form: InputForm, gives: str | None) -> None:
        super().__init__(caller.owner, caller.name, env.game)
        self.things = (caller.owner, caller.function)
        self.caller, self.form, self.gives, self.action_count = caller, form, gives, env.action_count
        self.network = next(filter(is_torch_module, (caller.owner, getattr(caller.owner, "policy", None))), None)
        self.batch_form = form if form.packing == BATCH else None
        """An input format that passes a whole batch in one call and gets the same answers, or None."""
        self.is_known_to_repeat_itself = type(caller.owner).__module__.startswith(SB3_PACKAGES)
        self.assumes_q_values = False
        self.first_answers: list[Any] = []
        """The agent's raw answers to the first queries."""
        self.returns_tuples = False
        """Whether the agent's last answers were tuples with extras, such as `(logits, value)`."""
        self._returns_extras: bool | None = None
        self._is_settled = False
        self._actions = self.game.actions
        self._weights = None if self.network is None else next(self.network.parameters(), None)
        """One of the network's parameters, whose device and float type its input must have."""

    def has_proved_pure(self) -> None:
        if self.caller.is_forward:
            remember(self.network, (self.form, self.game))

    def is_pure_network(self) -> bool:
        if self.is_stock_network():
            return True
        with self.eval_mode():  # as it was when it was remembered
            return self.caller.is_forward and is_unchanged(self.network, (self.form, self.game))

    def is_stock_network(self) -> bool:
        """Return whether the agent, as it is now, is a network of library layers that runs none of a user's code."""
        owner, function = self.caller.owner, self.caller.function
        is_its_predict = inspect.ismethod(function) and function.__func__ is getattr(type(owner), "predict", None)
        return self.network is not None and (self.caller.is_forward or is_its_predict) and is_stock(owner, self.network)

    def copy(self, env: UserEnv) -> "CalledAgent | None":
        """Return a copy of the agent's network that needs no environment, or None unless it is small and stock."""
        is_plain = self.form.packing == BATCH and self.is_stock_network() and self.is_pure_on(env)
        if not is_plain or (network := small_copy(self.network)) is None:
            return None
        form = self.form
        if form.fields is None and env.wrappers:  # which only flatten
            form = replace(form, fields=self.game.fields, one_hot=True)
        return self.beside(network, env, form, self.gives)

    def beside(self, thing: Any, env: UserEnv, form: InputForm, gives: str | None) -> "CalledAgent":
        """Return `thing` as an agent that is queried in the same states as this one."""
        other = CalledAgent(Caller(thing), env, form, gives)
        other.only_hits_or_sticks, other.impossible = self.only_hits_or_sticks, self.impossible
        return other

    def begin_episode(self) -> None:
        self.caller.memory = None

    def find_how_to_reset(self, play: Callable[[], None]) -> str:
        self.reset, self.reset_clears_something = None, False
        if not self.caller.has_reset:
            return ""
        cleared, wiped = self.caller.try_reset(play)
        if wiped:
            return f"its reset() is never called, because that changes {', '.join(sorted(wiped))}"
        self.reset, self.reset_clears_something = self.caller.owner.reset, bool(cleared)
        return "its reset() is called before each episode"

    def answer(self, inputs: AgentInputs) -> Array:
        numbers, masks = self.numbers(inputs)
        if numbers.dtype == object:
            return numbers
        return self._interpret(numbers, self.game.masks(inputs.observations) if self.names_moves else masks)

    def q_values(self, inputs: AgentInputs) -> Array:
        return self.numbers(inputs)[0].reshape(len(inputs.observations), -1)

    def numbers(self, inputs: AgentInputs) -> tuple[Array, Array]:
        """Return the agent's raw answers, and the masks that it had. Actions that are not `Discrete` stay objects."""
        count = len(inputs.observations)
        if form := self._form_for_a_batch_of(count):
            batch = inputs.batch()
            answers, masks = self._call(form, batch), batch.mask
            self.returns_tuples = isinstance(answers, tuple)
            answers = self._main_part(answers)
            if not hasattr(answers, "__len__") and not hasattr(answers, "probs"):
                problem = f"returned {answers!r} for a batch of {count} observations, starting"
                raise WrongForm(self._message(batch, problem))
        else:
            answers, masks = self._one_by_one(inputs)
        if not self.first_answers and isinstance(answers, list):
            self.first_answers = answers
        self.is_recurrent |= self.caller.memory is not None
        if self.action_count is None and not has_names(answers):
            return np.fromiter(map(_as_numpy, answers), object, count), masks
        if isinstance(answers, list) or getattr(answers, "dtype", None) in (object, str) or has_names(answers):
            self.names_moves |= has_names(answers)
            numbers = stacked(answers, self._actions)
        else:
            numbers = np.asarray(as_numbers(answers, self._actions), float)
        if len(np.atleast_1d(numbers)) != count:
            raise BadAnswer(0, f"returned the shape {numbers.shape} for {count} observations, starting")
        return numbers, masks

    def extras(self, inputs: AgentInputs) -> list[Array | None]:
        """Return what follows the first item of the agent's tuples, by place in the tuple.

        Each is an array of one float for each input, as a critic's values are, or None if it is anything else.
        """
        count = len(inputs.observations)
        if form := self._form_for_a_batch_of(count):
            return [_floats(part, count) for part in _later_items(self._call(form, inputs.batch()))]
        rows = [[_floats(part, 1) for part in _later_items(self._call(self.form, one))] for one in inputs.one_by_one()]
        columns = [[part for part in column if part is not None] for column in zip_longest(*rows)]
        return [np.concatenate(column) if len(column) == count else None for column in columns]

    def _form_for_a_batch_of(self, count: int) -> InputForm | None:
        """Return the form in which `count` inputs are passed in one call, or None if they are passed one by one."""
        return self.batch_form if self.batch_form is self.form or count > 1 else None

    def _main_part(self, answer: Any) -> Any:
        """Return the part of an answer that decides the action, without any extras."""
        answer = answer[0] if self.returns_tuples and isinstance(answer, tuple) else answer
        is_a_distribution = self.gives == LOGITS and hasattr(answer, "probs") and hasattr(answer, "logits")
        return answer.logits if is_a_distribution else answer

    def _call(self, form: InputForm, agent_input: AgentInput) -> Any:
        taken, mask = form.select(agent_input, self.game), agent_input.mask
        if form.packing in (TUPLE, ARGUMENTS):
            taken = tuple(flat(taken).tolist())
        elif form.packing == ARRAY:
            taken = flat(taken)
        elif form.packing == BATCH_OF_ONE:
            taken, mask = flat(taken)[None], mask[None]
        if form.tensor:
            taken = _tensor(taken, form.tensor, self._weights)
            mask = _tensor(mask, "bool", self._weights) if MASK in self.caller.extras.values() else mask
        try:
            arguments = taken if form.packing == ARGUMENTS else (taken,)
            return self.caller(arguments, mask, agent_input.info, len(agent_input.mask) if form.packing == BATCH else 1)
        except NotTabular:
            raise
        except Exception as error:
            failure = WrongType if type(error) is TypeError else WrongForm
            raise failure(self._message(agent_input, f"raised {one_line(repr(error))}")) from None

    def _message(self, agent_input: AgentInput, problem: str) -> str:
        """Return an error message that names the agent, the problem, and the input's first observation."""
        return str(refusal(self.name, self.game, np.atleast_2d(agent_input.observation)[0], BadAnswer(0, problem)))

    def _one_by_one(self, inputs: AgentInputs) -> tuple[list[Any], Array]:
        answers, masks = [], []
        for agent_input in inputs.one_by_one():
            answer = self._call(self.form, agent_input)
            answers.append(answer.copy() if type(answer) in _MUTABLE else answer)  # the agent may reuse its buffer
            masks.append(agent_input.mask)
        if self._returns_extras is None:
            self._returns_extras = _have_extras(answers)
        self.returns_tuples = self._returns_extras
        if self.returns_tuples or self.gives == LOGITS:
            answers = list(map(self._main_part, answers))
        return answers, np.array(masks) if inputs.native_batch is None else inputs.native_batch.mask

    def _interpret(self, numbers: Array, masks: Array) -> Array:
        """Convert raw answers to action probabilities. The first call infers their kind, and which moves are used."""
        numbers = numbers.reshape(len(numbers), -1) if numbers.ndim > 2 and numbers.shape[1] == 1 else numbers
        if self.gives is None:
            self.gives = self._infer_gives(numbers)
        if self.gives == PROBABILITIES:
            numbers = absent_as_zero(numbers)
        probabilities = as_probabilities(numbers, self.gives, masks)
        if self.assumes_q_values:
            _check_that_masks_do_not_matter(numbers, probabilities)
        if not self._is_settled:
            reads_the_hand = self.form.fields is not None and set(self.form.fields) <= set(FIRST_FIELDS)
            gives_two = numbers.shape[1:] == (HIT_OR_STICK,) and masks.shape[1] > HIT_OR_STICK
            self.only_hits_or_sticks = gives_two or (reads_the_hand and not probabilities[:, HIT_OR_STICK:].any())
            self._is_settled = True
        return probabilities

    def _infer_gives(self, numbers: Array) -> str:
        """Infer the kind of output. Only a torch module's outputs are ever inferred to be logits or Q-values."""
        if numbers.size == len(numbers):
            return ACTION
        if not self.caller.is_forward or numbers.ndim != 2 or are_probabilities(numbers).all():
            return PROBABILITIES
        if are_probabilities(np.exp(np.minimum(numbers, 1))).all():
            return LOGITS
        self.assumes_q_values = True
        return Q_VALUES


def _have_extras(answers: list[Any]) -> bool:
    """Return whether answers are tuples such as `(action, state)` or `(logits, value)`, not one number per action."""
    tuples = [answer for answer in answers if isinstance(answer, tuple) and answer]
    if not tuples:
        return False
    if not all(isinstance(part, Real | np.bool_) for answer in tuples for part in answer):
        return True
    sum_to_one = all(min(answer) >= 0 and abs(sum(answer) - 1) < _ROUNDING for answer in tuples)
    return not sum_to_one and all(isinstance(one[0], Integral) and isinstance(one[-1], float) for one in tuples)


def _later_items(answer: Any) -> tuple[Any, ...]:
    return answer[1:] if isinstance(answer, tuple) else ()


def _floats(part: Any, count: int) -> Array | None:
    """Return `part` as `count` floats, or None unless it has the shape (count,) or (count, 1), or is a lone float."""
    if is_tensor(part) and part.is_floating_point():
        part = part.detach().cpu().double().numpy()
    if is_tensor(part) or not (isinstance(part, float) or hasattr(part, "__array__")):
        return None
    numbers = np.asarray(part)
    has_one_each = numbers.shape in ((count,), (count, 1)) or (count == 1 and numbers.ndim == 0)
    return numbers.astype(float).reshape(count) if has_one_each and numbers.dtype.kind == "f" else None


def _check_that_masks_do_not_matter(values: Array, probabilities: Array) -> None:
    """Refuse outputs that are only assumed to be Q-values, if masking illegal actions would change the play."""
    highest, best_legal = values.argmax(axis=1), probabilities.argmax(axis=1)
    differs = (highest != best_legal) & (best_legal != 0)  # an illegal move plays as action 0
    if differs.any():
        advice = ': say gives="q_values" for the best legal move, or give a function that takes the argmax'
        raise BadAnswer(int(differs.argmax()), "has its highest output on an illegal move", advice)


def _tensor(value: Any, kind: str, weights: Any) -> Any:
    """Convert `value` to a "float", "long" or "bool" tensor, with the device and the float type of any `weights`."""
    if isinstance(value, Mapping):
        return {key: _tensor(part, kind, weights) for key, part in value.items()}
    torch = sys.modules["torch"]
    like = torch.zeros(0) if weights is None else weights
    dtype = like.dtype if kind == "float" else getattr(torch, kind)
    return torch.from_numpy(np.array(value)).to(like.device, dtype)


def _as_numpy(action: Any) -> Any:
    return action.detach().cpu().numpy() if hasattr(action, "detach") else action
