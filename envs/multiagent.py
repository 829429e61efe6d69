"""Environments in which the caller plays every seat: three for PettingZoo, and the vector of `make_vec`.

In `twenty_one`, `twenty_one_match` and `blackjack`, agents are `player_0` onwards, by their seats in the first round.
An observation is a dict of the single-player environment's `observation` and an `action_mask`, which is all zeros out
of turn. Importing this module lists them in PettingZoo's registry, as `twentyone/twenty_one-v0` and so on.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from ..core.errors import InputError, require
from ..core.streams import MAX_SEED
from ..games.blackjack.game import Blackjack
from ..games.cards import parse_ranks
from ..games.game import Game
from ..games.options import Rules, merge_rules
from ..games.scene import NOBODY
from ..games.twenty_one.game import TwentyOne
from ..games.twenty_one.match_game import Match
from .common.card_env import RENDER_MODES, action_number, check_modes, illegal_move
from .common.every_seat import EverySeat, masked_observation_space
from .common.factory import listing_of
from .common.multiagent_base import BlackjackSeats, MatchSeats, Seats
from .rendering.display import Display
from .twenty_one import TwentyOneEnv
from .vectorized.self_play import SelfPlayVector

try:
    import pettingzoo
except ModuleNotFoundError:  # `make_vec` does without it
    pettingzoo = None

AECEnv: Any = pettingzoo.AECEnv if pettingzoo else object


class TableEnv(EverySeat, AECEnv):  # type: ignore[misc]
    """A PettingZoo AEC environment in which every seat at a card table is an agent.

    Each agent has the observations and actions of the single-agent game `game`, so the same policies play both.
    Rendering shows what a bystander sees, which is no hidden card.
    """

    metadata: dict[str, Any]
    observes_dicts = True
    state_attributes = ("seats", "agent_selection", "infos", "rewards")

    def __init__(self, name: str, seats: Seats, game: Game, render_mode: str | None, illegal: str) -> None:
        require("pettingzoo", "multiagent")
        super().__init__()
        check_modes(render_mode, illegal)
        self.metadata = {"name": name, "render_modes": RENDER_MODES, "render_fps": 2, "is_parallelizable": False}
        self.seats, self.game, self.render_mode, self.illegal = seats, game, render_mode, illegal
        self.possible_agents = [f"player_{player}" for player in range(seats.players)]
        self.agents: list[str] = []
        self.truncations: dict[str, bool] = {}
        self.action_spaces = {agent: gym.spaces.Discrete(len(game.actions)) for agent in self.possible_agents}
        self.observation_spaces = {agent: masked_observation_space(game) for agent in self.possible_agents}
        self._display: Display | None = None
        seats.seed(int(np.random.default_rng().integers(MAX_SEED)))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_display": None}

    def observation_space(self, agent: str) -> gym.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode. `options["cards"]` stacks the deck. Other keys are ignored, as PettingZoo requires."""
        if seed is not None:
            self.seats.seed(int(seed))
        self.seats.start(parse_ranks((options or {}).get("cards", ())))
        self.agents = list(self.possible_agents)
        self.truncations = dict.fromkeys(self.agents, False)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._skip_agent_selection = None
        self._update_agents([0.0] * len(self.agents))

    def _update_agents(self, rewards: list[float]) -> None:
        """Set PettingZoo's rewards, terminations, infos and next agent, after a deal or a move."""
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, self.seats.done)
        self.infos = {agent: self.seats.info(player) for player, agent in enumerate(self.agents)}
        self.agent_selection = self.agents[0 if self.seats.done else self.seats.turn]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Any]:
        observation = self.seats.observe(self.possible_agents.index(agent))[: len(self.game.fields)]
        in_turn = agent == self.agent_selection and not self.seats.done and not self.truncations.get(agent)
        return {"observation": observation, "action_mask": (self.game.masks(observation) & in_turn).astype(np.int8)}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("no episode is under way: call reset() before step()")
        agent = self.agent_selection
        if self.truncations[agent]:  # the others cannot play on with an empty seat
            self.truncations = dict.fromkeys(self.agents, True)
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        action, mask = action_number(self.game, action), self.observe(agent)["action_mask"]
        if self.illegal == "raise" and not mask[action]:
            raise illegal_move(self.game, action, mask)
        self._cumulative_rewards[agent] = 0.0
        self._update_agents(self.seats.move(action if mask[action] else 0))
        self.infos[agent]["illegal_action"] = not mask[action]

    def render(self) -> Any:
        self._display = self._display or Display(self.render_mode, self.metadata["render_fps"])
        names = [f"Player {player}" for player in range(self.seats.players)]
        return self._display.render(lambda: self.seats.scene(names, NOBODY))

    def close(self) -> None:
        if self._display:
            self._display.close()
            self._display = None


def _game_options(rules: Rules, keywords: dict[str, Any]) -> dict[str, Any]:
    """Merge `rules` with the keywords, and refuse the options that only a single-agent environment has."""
    options = merge_rules(rules, keywords)
    if refused := [name for name in ("seat", "opponents") if name in options]:
        raise InputError(f"every seat is an agent here, so there is no {refused[0]} option")
    return options


def twenty_one(
    render_mode: str | None = None, illegal: str = "stand", *, rules: Rules = None, **options: Any
) -> TableEnv:
    """Make a multi-agent environment for one round of Twenty-One. The last player deals.

    Parameters
    ----------
    render_mode
        `"ansi"`, `"rgb_array"`, `"human"` or None.
    illegal
        What an illegal action does: `"stand"` plays action 0 instead, and `"raise"` raises `InputError`.
    rules
        The options of `twentyone/TwentyOne-v0` by name, such as `players` (2 to 5), but not `seat` or `opponents`.
    **options
        The game's options as keywords, in place of `rules` or beside it.

    Returns
    -------
    TableEnv
        A PettingZoo AEC environment, whose agents are `player_0` onwards.

    Examples
    --------
    >>> from twentyone.envs import multiagent
    >>> env = multiagent.twenty_one(rules={"players": 2})
    >>> env.reset(options={"cards": "10 10 9 8"})
    >>> env.step(0)  # player_0 sticks on 19
    >>> env.step(0)  # player_1 sticks on 18
    >>> env.rewards
    {'player_0': 1.0, 'player_1': 0.0}
    """
    game = TwentyOne.from_options(**_game_options(rules, options))
    return TableEnv("twenty_one_v0", MatchSeats(Match(game, rounds=1)), game, render_mode, illegal)


def twenty_one_match(
    render_mode: str | None = None, illegal: str = "stand", *, rules: Rules = None, **options: Any
) -> TableEnv:
    """Make a multi-agent environment for a match of Twenty-One. The deal moves to the left each round.

    Parameters
    ----------
    render_mode
        `"ansi"`, `"rgb_array"`, `"human"` or None.
    illegal
        What an illegal action does: `"stand"` plays action 0 instead, and `"raise"` raises `InputError`.
    rules
        The options of `twentyone/TwentyOneMatch-v0` by name, such as `rounds`, but not `seat` or `opponents`.
    **options
        The game's options as keywords, in place of `rules` or beside it.

    Returns
    -------
    TableEnv
        A PettingZoo AEC environment, whose agents are `player_0` onwards.

    Examples
    --------
    >>> from twentyone.envs import multiagent
    >>> env = multiagent.twenty_one_match(rules={"players": 3, "rounds": 5})
    >>> env.reset(seed=0)
    >>> env.agents
    ['player_0', 'player_1', 'player_2']
    """
    game = Match.from_options(**_game_options(rules, options))
    return TableEnv("twenty_one_match_v0", MatchSeats(game), game, render_mode, illegal)


def blackjack(
    players: int = 2, render_mode: str | None = None, illegal: str = "stand", *, rules: Rules = None, **options: Any
) -> TableEnv:
    """Make a multi-agent environment for one round of Blackjack, dealt from a fresh shoe that the players share.

    `info["cards_shown"]` counts the face-up cards of each value, Aces first.

    Parameters
    ----------
    players
        The number of agents, from 1 to 7. The dealer is not one of them.
    render_mode
        `"ansi"`, `"rgb_array"`, `"human"` or None.
    illegal
        What an illegal action does: `"stand"` plays action 0 instead, and `"raise"` raises `InputError`.
    rules
        The options of `twentyone/Blackjack-v0` by name. Here `decks` is 6 by default, and `composition` is only
        for one player.
    **options
        The game's options as keywords, in place of `rules` or beside it.

    Returns
    -------
    TableEnv
        A PettingZoo AEC environment, whose agents are `player_0` onwards.

    Examples
    --------
    >>> from twentyone.envs import multiagent
    >>> env = multiagent.blackjack(players=2)
    >>> env.reset(options={"cards": "10 10 6 10 7 10 2"})
    >>> env.step(0)  # player_0 stands on 20
    >>> env.step(0)  # player_1 stands on 17, and the dealer draws to 18
    >>> env.rewards
    {'player_0': 1.0, 'player_1': -1.0}
    """
    options = _game_options(rules, options)
    if "composition" not in options:
        options.setdefault("decks", 6)
    game = Blackjack.from_options(**options)
    return TableEnv("blackjack_v0", BlackjackSeats(game, players), game, render_mode, illegal)


def make_vec(
    game: str,
    num_envs: int = 1,
    *,
    rules: Rules = None,
    illegal: str = "stand",
    independent_seeds: bool = False,
    **options: Any,
) -> SelfPlayVector:
    """Make a vector of tables at which the caller plays every seat, for self-play. It does not need PettingZoo.

    Each table shows what the seat in turn sees, pays every seat as a round ends, and is dealt again in the same step.
    A round with no decision, because of a natural, has one step for seat 0, in which only action 0 is legal.

    Parameters
    ----------
    game
        `"twenty-one"`, or its id. The other games have no such vector.
    num_envs
        The number of tables.
    rules
        The options of `twentyone/TwentyOne-v0` by name, such as `players` (2 to 5), but not `seat` or `opponents`.
    illegal
        What an illegal action does: `"stand"` plays action 0 instead, and `"raise"` raises `InputError`.
    independent_seeds
        Whether `reset(seed=s)` seeds the tables with hashes of `s`. By default table `i` has the seed `s + i`, so
        neighbouring seeds share nearly all their cards.
    **options
        The game's options as keywords, in place of `rules` or beside it.

    Returns
    -------
    SelfPlayVector
        The tables, with `reset` and `step`.

    Examples
    --------
    >>> envs = twentyone.envs.multiagent.make_vec("twenty-one", 2, players=2)
    >>> observations, info = envs.reset(options={"cards": "10 10 9 8 5"})
    >>> observations, rewards, terminated, truncated, info = envs.step([0, 1])  # stick on 19, and twist to 24
    >>> info["seat"].tolist(), terminated.tolist(), rewards.tolist()
    ([1, 0], [False, True], [[0.0, 0.0], [0.0, 1.0]])
    """
    if (name := listing_of(game).name) != TwentyOne.name:
        raise InputError(f"only {TwentyOne.name} has a vector of every seat: for one seat of {name}, use gym.make_vec")
    each_round = TwentyOne.from_options(**_game_options(rules, options))
    first_seat = TwentyOneEnv(rules=each_round.options() | {"seat": 0}, illegal=illegal)
    return SelfPlayVector(first_seat, num_envs, independent_seeds)


def _register_with_pettingzoo() -> None:
    """List the AEC environments in PettingZoo's registry, where its version has one."""
    for make in (twenty_one, twenty_one_match, blackjack):
        env_id = f"twentyone/{make.__name__}-v0"
        if hasattr(pettingzoo, "aec_registry") and env_id not in pettingzoo.aec_registry:  # it is, after a reload
            pettingzoo.register("aec", env_id, entry_point=f"{__name__}:{make.__name__}")


_register_with_pettingzoo()
