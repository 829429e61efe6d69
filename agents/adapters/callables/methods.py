"""Finding the method that gives an agent's action, and the arguments that it needs besides the observation."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from ....core.errors import InputError
from ....games.fields import FIRST_FIELDS
from ....games.synonyms import field_named
from ..object_graph import is_torch_module
from ..save_restore import Watch

METHODS = ("predict", "act", "get_action", "select_action", "choose_action", "get_action_and_value")
MASK, INFO, MEMORY, START, GREEDY = "the action mask", "info", "its last state", "episode starts", "deterministic=True"
_EXTRAS = {
    MASK: ("mask", "masks", "action_mask", "action_masks", "legal_mask"),
    INFO: ("info",),
    MEMORY: ("state", "hidden", "hidden_state", "h", "hx", "lstm_state", "rnn_state", "memory"),
    START: ("episode_start",),
    GREEDY: ("deterministic",),
}
_NO_OBSERVATION = ("q", "q_table", "q_values", "table", "policy", "env", "model", "net", "agent", "self")
"""Names that show a function's first parameter to be something else, as in `act(q_table, state)`.

In such a function, `state` means the observation, and not a recurrent network's hidden state.
"""
_EXTRA_NAMED = {name: extra for extra, names in _EXTRAS.items() for name in names}


def _methods_of(thing: Any) -> list[str]:
    return [name for name in METHODS if callable(getattr(thing, name, None))]


def can_be_called(thing: Any) -> bool:
    return callable(thing) or bool(_methods_of(thing))


class Caller:
    """Calls a function, a torch module, or an agent's method such as `predict`.

    `inputs` names the parameters for the observation. `extras` maps the others to what they get, such as the mask.
    """

    def __init__(self, thing: Any) -> None:
        if inspect.isclass(thing):
            raise InputError(f"{thing.__name__} is a class: give an instance of it")
        self.owner: Any = thing.__self__ if inspect.ismethod(thing) else thing
        self.function, self.what = _choose_function(thing)
        self.is_forward = is_torch_module(thing) and self.function is thing
        self.name = getattr(thing, "__name__", type(thing).__name__)
        is_plain = self.function is self.owner and not self.is_forward
        called = thing.forward if self.is_forward else self.function
        self.inputs, self.extras = _read_parameters(called, is_plain)
        given = {*self.inputs, *self.extras, *(called.keywords if isinstance(called, partial) else ())}
        self.defaults = [parameter.name for parameter in _parameters(called) if parameter.name not in given]
        """The parameters that are left at their defaults."""
        self.unset = [one.name for one in _parameters(called) if one.name in self.defaults and one.default is None]
        """Those of them whose default is None, as that of a recurrent state would be."""
        self.memory: Any = None
        """The recurrent state that the agent last returned, which is passed back in."""
        self._written: set[str] = set()

    def __call__(self, inputs: tuple[Any, ...], mask: Any, info: dict[str, Any], count: int) -> Any:
        if not self.extras:
            return self.function(*inputs)
        given = {MASK: mask, INFO: info, MEMORY: self.memory, START: np.full(count, self.memory is None), GREEDY: True}
        answer = self.function(*inputs, **{name: given[extra] for name, extra in self.extras.items()})
        if MEMORY in self.extras.values() and isinstance(answer, tuple) and len(answer) > 1:
            self.memory = answer[-1]
        return answer

    @property
    def has_reset(self) -> bool:
        reset = getattr(self.owner, "reset", None)
        return inspect.ismethod(reset) and hasattr(self.owner, "__dict__") and not _required(_parameters(reset))

    @contextmanager
    def recording_writes(self) -> Iterator[None]:
        """Record which of the agent's attributes change in this context, to learn later if its `reset` clears them."""
        changed_attributes = _watch_attributes(self.owner) if self.has_reset else None
        yield
        if changed_attributes:
            self._written |= changed_attributes()

    def try_reset(self, act: Callable[[], Any]) -> tuple[set[str], set[str]]:
        """Find what the agent's `reset` does, by playing with `act`, calling `reset`, and undoing that call.

        Return two sets of the attributes that `reset` changed. The first were also changed by playing, so they are
        memory within an episode. The second were not, so they may be what the agent has learned.
        """
        with self.recording_writes():
            act()
        empty = {name for name, value in vars(self.owner).items() if hasattr(value, "append") and not len(value)}
        watch, changed_attributes = Watch(self.owner), _watch_attributes(self.owner)
        try:
            self.owner.reset()
            changed = changed_attributes()
        finally:
            watch.restore_everything()
        return changed & self._written, changed - self._written - empty


def _choose_function(thing: Any) -> tuple[Callable[..., Any], str]:
    """Return the function or method that gives an agent's action, and a description such as "a torch module"."""
    methods, kind = _methods_of(thing), type(thing).__name__
    if callable(thing) and not (is_torch_module(thing) and methods):
        return thing, "a torch module" if is_torch_module(thing) else "a function"
    if len({getattr(thing, name) for name in methods}) > 1:
        raise InputError(f"{kind} has {' and '.join(methods)}: give the one that plays, such as agent.{methods[1]}")
    return getattr(thing, methods[0]), f"an agent's {methods[0]} method"


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]


def _required(parameters: list[inspect.Parameter]) -> list[str]:
    return [one.name for one in parameters if one.default is one.empty]


def _read_parameters(function: Callable[..., Any], is_plain: bool) -> tuple[list[str], dict[str, str]]:
    """Sort a callable's parameters into those that take the observation, and extras such as the action mask.

    Return the names of the first, and what each extra is to be given, by name. A plain function keeps its defaults,
    except for a recurrent state. A method or a module gets every extra that it names.
    """
    parameters = _parameters(function)
    inputs = [parameters[0].name if parameters else "observation"]
    required, extras = _required(parameters), {}
    takes_fields = field_named(inputs[0], list(FIRST_FIELDS)) is not None
    for name in (one.name for one in parameters[1:]):
        extra = _EXTRA_NAMED.get(name)
        if name == "state" and name in required and inputs[0].lower() in _NO_OBSERVATION:
            extra = None
        if extra and (name in required or extra == MEMORY or not is_plain):
            extras[name] = extra
        elif name in required or ((takes_fields or len(inputs) > 1) and field_named(name, list(FIRST_FIELDS))):
            inputs.append(name)
    return inputs, extras


def _watch_attributes(owner: Any) -> Callable[[], set[str]]:
    """Return a function that names the attributes of `owner` that have changed since this call."""
    before = dict(vars(owner))
    watches = {name: Watch(value) for name, value in before.items()}

    def changed() -> set[str]:
        unchanged = {name for name, value in before.items() if vars(owner).get(name) is value}
        return set(vars(owner)) - {name for name in unchanged if not watches[name].anything_changed()}

    return changed
