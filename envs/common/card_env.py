"""`CardEnv`, the base class of the Gymnasium environments. It only translates: the rules are in `games`."""

import operator
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import cloudpickle
import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from ...core.compiled import Array, for_episode
from ...core.errors import InputError, check_choice, check_flag, check_keys
from ...core.python_fallback import jit_or_python, kernel_attribute
from ...core.streams import MAX_SEED
from ...games.cards import hand_of, is_two_card_21
from ...games.game import Game
from ...games.moves import HIT, STAND
from ...games.options import Rules, merge_rules
from ...games.policies.policy import Policy, warn_of_other_rules
from ...games.scene import Scene
from ...solvers.dynamics import Dynamics, TransitionLists, dynamics_of
from ...solvers.model import NoModel
from ..rendering.display import Display
from .infos import blank_info, revealer
from .kernels import begin_one, observe_one, seed_tables, shuffle_and_stack, step_one
from .legacy_info import wrap_single

OBSERVATION_DTYPE: Any = np.int32
"""The dtype of an observation."""
RENDER_MODES = ["ansi", "rgb_array", "human"]
_REDEALS = 500
Copy = TypeVar("Copy")
Step = tuple[Any, float, bool, bool, dict[str, Any]]


class UnexpectedKeyword(InputError, TypeError):
    """The error for a keyword that another library tries on every environment.

    The library drops the keyword if it gets a `TypeError` in Python's own wording.
    """


def observation_space(game: Game) -> gym.Space[Any]:
    return gym.spaces.MultiDiscrete(list(game.sizes.values()), OBSERVATION_DTYPE)


def check_modes(render_mode: str | None, illegal: str) -> None:
    if render_mode is not None:
        check_choice("render_mode", render_mode, RENDER_MODES)
    check_choice("illegal", illegal, ("stand", "raise"))


def action_number(game: Game, action: Any) -> int:
    """Return `action` as a Python int. Raise `InputError` if it is outside the game's action space."""
    try:
        number = operator.index(bool(action) if isinstance(action, np.bool_) else action)
    except TypeError:
        number = -1
    if not 0 <= number < len(game.actions):
        raise InputError(f"action {action!r} is not a whole number from 0 to {len(game.actions) - 1}")
    return number


def illegal_move(game: Game, action: int, mask: Array) -> InputError:
    """Return the error to raise for an action that `mask` forbids."""
    legal = ", ".join(name for name, allowed in zip(game.actions, mask, strict=True) if allowed)
    return InputError(f"{game.actions[action]} (action {action}) is not legal here; the legal moves are {legal}")


class CardEnv(gym.Env[Any, Any]):
    """A Gymnasium environment in which the agent plays one seat of a card game.

    A subclass sets `game_type` and documents its game. `gymnasium.make` passes its keywords to this constructor.

    Parameters
    ----------
    render_mode
        `"ansi"`, `"rgb_array"`, `"human"` or None.
    rules
        The game's options by name, such as `{"decks": 6}`.
    illegal
        What an illegal action does: `"stand"` plays action 0 instead, and `"raise"` raises `InputError`.
    reveal
        Whether `info` has the hands and the outcome. Without them it holds only numbers.
    legacy_info
        Whether to leave those keys out of `info` until a round ends, as release 1.0.0 did. By default they are
        on every step, and empty until then.
    **options
        The game's options as keywords, in place of `rules` or beside it.
    """

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    game_type: ClassVar[type[Game]]
    is_compiled = True
    """Whether compiled code plays every other seat, which `CardVectorEnv` needs in order to deal cards."""
    play: Policy | None = None
    """The policy that plays the agent's hands, if the agent only bets."""

    legacy_info = False
    """Whether `info` has the format of release 1.0.0, which `legacy_info.py` describes."""
    reveal = True
    """Whether `info` has the hands and the outcome."""

    def __init__(
        self,
        /,
        render_mode: str | None = None,
        *,
        rules: Rules = None,
        illegal: str = "stand",
        reveal: bool = True,
        legacy_info: bool = False,
        **options: Any,
    ) -> None:
        options = merge_rules(rules, options)
        if "frameskip" in options:  # TorchRL tries this keyword
            raise UnexpectedKeyword(f"{self.game_type.name} got an unexpected keyword argument 'frameskip'")
        check_flag("reveal", reveal)
        check_flag("legacy_info", legacy_info)
        check_modes(render_mode, illegal)
        self.render_mode = render_mode
        self.illegal, self.reveal, self.legacy_info = illegal, reveal, legacy_info
        self.other_players: dict[str, Any] = {}
        """The names of the policies that play beside the agent, by the argument that gave them."""
        self.others_read_as: dict[str, str] = {}
        """How each policy in `other_players` was interpreted (its `read_as`), by the policy's name."""
        self.notes: list[str] = []
        """Warnings about how the policies in `other_players` were interpreted."""
        self.game, self.opponents = self.set_up(options)
        self.observation_space = observation_space(self.game)
        self.action_space = gym.spaces.Discrete(len(self.game.actions))
        self.tables, self.rules = self.game.tables(1), self.game.rules()
        self._observation = np.zeros(len(self.game.fields), OBSERVATION_DTYPE)
        self._mask = np.zeros(len(self.game.actions), np.int8)
        self._mask[0] = 1
        self._actions = range(len(self.game.actions))
        self._stream_source: np.random.Generator | None = None
        self._started = self._playing = False
        self._model_copies: dict[str, Any] = {}
        if legacy_info:
            wrap_single(self)

    def set_up(self, options: dict[str, Any]) -> tuple[Game, Any]:
        """Return the game for `options`, and the other players' policies in the form that its compiled rules take."""
        return self.game_type.from_options(**options), None

    def record_others(self, option: str, policies: list[Policy]) -> None:
        """Record the other players that the argument `option` gave: names, how each was interpreted, and warnings."""
        names = [policy.name for policy in policies]
        self.other_players[option] = names[0] if len(names) == 1 else names
        for number, policy in enumerate(policies, start=1):
            is_another = self.others_read_as.get(policy.name, policy.read_as) != policy.read_as
            self.others_read_as[f"{policy.name} #{number}" if is_another else policy.name] = policy.read_as
            self.notes += warn_of_other_rules(policy).all_notes()

    def describe_rules(self) -> str:
        """Return all that a score here depends on, such as `decks=6` or `documented rules, opponents=stick-17`."""
        rules = [self.game.describe_options()]
        for option, names in self.other_players.items():
            listed = [names] if isinstance(names, str) else names
            rules.append(f"{option}={'/'.join(listed)}")
        return ", ".join(rules)

    def caption(self) -> str:
        """Return one line that names the game, its number of players, its deck and its rules."""
        return f"{self.game.name} ({self.game.table_in_words}): {self.describe_rules()}"

    def round_env(self) -> "CardEnv":
        """Return the environment of a single round, which is this one unless an episode has several rounds."""
        return self

    def with_option(self, name: str, value: Any) -> "CardEnv":
        """Return a new environment with one of the game's options changed."""
        return type(self)(**self.game.with_option(name, value).options())

    @cached_property
    def _begin(self) -> Callable[..., Any]:
        return kernel_attribute(self, "_begin", for_episode(begin_one, self.game.episode))

    @cached_property
    def _step(self) -> Callable[..., Any]:
        return kernel_attribute(self, "_step", for_episode(step_one, self.game.episode))

    @cached_property
    def _reveal(self) -> Callable[[], dict[str, Any]]:
        return self.revealer(self.tables) if self.reveal else dict

    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        """Return a function that reads the hands and the outcome for `info`, whenever `tables[0]` has ended a round."""
        return revealer(self.game, tables)

    @cached_property
    def _blank_info(self) -> dict[str, Any]:
        return (blank_info(self.game) if self.reveal else {}) | {"illegal_action": False}

    @cached_property
    def _display(self) -> Display:
        return Display(self.render_mode, self.metadata["render_fps"])

    @cached_property
    def _dynamics(self) -> Dynamics:
        return dynamics_of(self.game, self.opponents)

    @property
    def has_model(self) -> bool:
        """Whether the environment has the transition model `P` under its rules. Asking builds the model."""
        try:
            return bool(self.states)
        except NoModel:
            return False

    def _model_copy(self, name: str, make: Callable[[Dynamics], Copy]) -> Copy:
        """Return this environment's copy of a part of the shared model, in which its user may write."""
        if name not in self._model_copies:
            self._model_copies[name] = make(self._dynamics)
        copy: Copy = self._model_copies[name]
        return copy

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("_begin", "_step", "_reveal", "_blank_info", "_display", "_dynamics", "_model_copies")
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"other_players": {}, "others_read_as": {}, "notes": [], "_model_copies": {}} | state)
        # Pickling can turn the records into plain structs, whose fields are not attributes.
        self.tables = self.tables.astype(self.game.tables(0).dtype)
        self.rules = self.game.rules()
        if self.legacy_info:
            wrap_single(self)

    def shallow_copy(self) -> Self:
        """Return a cheap copy that shares the rules, display and transition model, to serve as a sub-environment."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), _display=self._display)
        vars(copy).pop("_begin", None)
        vars(copy).pop("_step", None)
        copy._observation = np.zeros_like(self._observation)
        if copy.legacy_info:
            wrap_single(copy)
        return copy

    def attach(self, table: Array, mask: Array, started: bool) -> None:
        """Make this a sub-environment. `table` and `mask` are views of its game state and action mask in the vector."""
        self.tables, self._mask = table, mask
        vars(self).pop("_reveal", None)
        self._started, self._playing = started, started and not table["done"][0]
        self._stream_source = self._np_random if started else None
        if started:
            observe = jit_or_python(for_episode(observe_one, self.game.episode))
            observe(self.tables, self.rules, self._observation, self._mask)

    def pickled(self) -> bytes:
        """Return the environment as bytes for another process. Plain pickle would fail on a lambda opponent."""
        return bytes(cloudpickle.dumps(self))

    def table_bytes(self) -> bytes:
        """Return the game's state as bytes, which reach another process far sooner than the record does."""
        return self.tables.tobytes()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode. `options` may stack the deck with `"cards"`, or set a `"hand"` and an `"upcard"`."""
        if seed is not None:
            super().reset(seed=seed)
            self._seed(seed)
        elif self._stream_source is None or self._stream_source is not self._np_random:
            self._seed(int(self.np_random.integers(MAX_SEED)))
        if options and "minari_autoseed" in options:  # Minari passes on an option of its own
            options = {name: value for name, value in options.items() if name != "minari_autoseed"}
        if options:
            self.start_from(options)
        else:
            self._begin(self.tables, self.rules, self.opponents, False, self._observation, self._mask)
        self._started = self._playing = True
        if self.render_mode == "human":
            self.render()
        return self._observation.copy(), {"action_mask": self._mask.copy(), **self._blank_info}

    def _seed(self, seed: int) -> None:
        seed_tables(self.game.episode, self.tables, [seed])
        self._stream_source = self._np_random

    def start_from(self, options: Mapping[str, Any]) -> None:
        """Begin an episode with the `cards`, `hand` and `upcard` in `reset`'s options.

        If another hand's natural ends the round before the player can decide on `hand`, the cards are dealt again.
        """
        self._playing = False
        check_keys("reset option", options, ("cards", "hand", "upcard"))
        cards, hand = self.game.start(options)
        needs_a_decision = bool(hand) and not is_two_card_21(hand_of(hand))
        for _ in range(_REDEALS):
            has_a_decision = self._deal_stack(cards, hits=hand[2:])
            if has_a_decision or not needs_a_decision:
                return
        raise InputError(f"the player never has a decision to make on the hand {options['hand']!r}")

    def _deal_stack(self, cards: list[int], hits: list[int]) -> bool:
        """Deal with the ranks `cards` on top, then hit with the ranks `hits`. Return whether a decision is left."""
        shuffle_and_stack(self.game.episode, self.tables, hits + cards, self.game.counts_values)
        shoe, mask, set_aside = self.tables[0].shoe, self._mask, []
        if hits:
            set_aside = shoe.stack[len(cards) : shoe.stacked][::-1].tolist()
            shoe.stacked = len(cards)
        self._begin(self.tables, self.rules, self.opponents, True, self._observation, mask)
        self.wait_for_turn()
        for card in set_aside:
            if mask[1:].any() and not mask[HIT]:  # insurance is on offer, and standing declines it
                self._move(STAND)
            if not mask[HIT] or self.tables[0].done:
                return False
            shoe.stack[shoe.stacked] = card
            shoe.stacked += 1
            self._move(HIT)
        return bool(mask[1:].any())

    def _move(self, action: int) -> float:
        """Play an action without the checks, the `info` or the rendering of `step`, and return the reward."""
        return float(self._step(self.tables, self.rules, self.opponents, int(action), self._observation, self._mask)[0])

    def wait_for_turn(self) -> float:
        """Move for any opponents that compiled code does not play, and return the agent's reward meanwhile."""
        return 0.0

    def step(self, action: Any) -> Step:
        if not self._playing:
            why = "the episode is over" if self._started else "the episode has not begun"
            raise ResetNeeded(f"{why}: call reset() before step()")
        if type(action) is not int or action not in self._actions:
            action = action_number(self.game, action)
        if self.illegal == "raise" and not self._mask[action]:
            raise illegal_move(self.game, action, self._mask)
        observation, mask = self._observation, self._mask
        reward, illegal, settled, done = self._step(self.tables, self.rules, self.opponents, action, observation, mask)
        info = self._reveal() if settled else self._blank_info.copy()
        info["action_mask"] = mask.copy()
        info["illegal_action"] = illegal
        self._playing = not done
        if self.render_mode == "human":
            self.render()
        return observation.copy(), reward, done, False, info

    def action_masks(self) -> Array:
        """Return which actions are legal now, under the name that sb3-contrib's MaskablePPO calls.

        Returns
        -------
        numpy.ndarray
            A bool for each action.

        Examples
        --------
        >>> import gymnasium as gym
        >>> env = gym.make("twentyone/Blackjack-v0").unwrapped
        >>> _ = env.reset(options={"hand": "10 6", "upcard": "5"})
        >>> env.action_masks().tolist()  # stand, hit, double, split, surrender, insure
        [True, True, True, False, True, False]
        """
        return self._mask.astype(bool)

    def decode(self, observation: Any) -> dict[str, int]:
        """Return an observation's fields by name.

        Parameters
        ----------
        observation
            One observation of this environment.

        Returns
        -------
        dict
            Each field's value, in the observation's order.

        Examples
        --------
        >>> import gymnasium as gym
        >>> gym.make("twentyone/BlackjackClassic-v0").unwrapped.decode((18, 9, 1))
        {'total': 18, 'dealer_upcard': 9, 'usable_ace': 1}
        """
        return self.game.decode(observation)

    def render(self) -> Any:
        return self._display.render(self._scene)

    def _scene(self) -> Scene:
        if not self._started:
            raise ResetNeeded("there is nothing to show yet: call reset() before render()")
        return self.game.scene(self.tables[0])

    def close(self) -> None:
        if "_display" in vars(self):
            vars(self).pop("_display").close()

    @property
    def P(self) -> TransitionLists:
        """The transition model: `P[state][action]` lists `(probability, next_state, reward, terminated)`.

        The form is FrozenLake's. An illegal action has the transitions of action 0. The model is built on first
        use. Under rules that have none, such as a finite deck, reading `P` raises an `AttributeError` that says why.

        Examples
        --------
        >>> import gymnasium as gym
        >>> env = gym.make("twentyone/BlackjackClassic-v0").unwrapped
        >>> hit = env.P[env.state_of((20, 10, 0))][1]
        >>> [(round(probability, 3), reward, terminated) for probability, _, reward, terminated in hit]
        [(0.077, 0.0, False), (0.923, -1.0, True)]
        """
        return self._model_copy("P", Dynamics.as_lists)

    @property
    def initial_state_distrib(self) -> Array:
        """The start distribution: the probability that an episode starts in each state of `P`."""
        return self._model_copy("start", lambda dynamics: dynamics.start.copy())

    @property
    def states(self) -> range:
        """The state numbers of `P`: every reachable state, and then one terminal state."""
        return range(len(self._dynamics.start))

    @property
    def state_observations(self) -> Array:
        """The observation in each state of `P`, one row a state. The terminal state's is all zeros."""
        return self._model_copy("observations", lambda dynamics: dynamics.observations.copy())

    def state_of(self, observation: Any) -> int:
        """Return the state of `P` that an observation stands for.

        In the classic game a natural looks like any soft 21. This gives the state of the latter, and
        the environment's `state` tells them apart.

        Parameters
        ----------
        observation
            An observation at which the player moves. Any other raises `InputError`.

        Returns
        -------
        int
            An index into `P` and `state_observations`.

        Examples
        --------
        >>> import gymnasium as gym
        >>> env = gym.make("twentyone/BlackjackClassic-v0").unwrapped
        >>> env.state_observations[env.state_of((19, 10, 0))].tolist()
        [19, 10, 0]
        """
        return self._dynamics.state_of(observation)
