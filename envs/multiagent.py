"""PettingZoo environments in which every seat is an agent: `twenty_one`, `twenty_one_match` and `blackjack`.

Agents are `player_0` onwards, by their seats in the first round. An observation is a dict of the
single-player environment's `observation` and an `action_mask`, which is all zeros out of turn.
"""

from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from ..core.errors import InputError, check_choice, require
from ..core.streams import MAX_SEED
from ..games.blackjack.game import Blackjack
from ..games.cards import parse_ranks
from ..games.game import Game
from ..games.options import Rules, merge_rules
from ..games.scene import NOBODY
from ..games.twenty_one.game import TwentyOne
from ..games.twenty_one.match_game import Match
from .common.card_env import (
    ILLEGAL_MODES,
    RENDER_MODES,
    action_number,
    check_render_mode,
    illegal_move,
    observation_space,
)
from .common.multiagent_base import BlackjackSeats, MatchSeats, Seats
from .rendering.display import Display

AECEnv: Any = object if TYPE_CHECKING else require("pettingzoo", "multiagent").AECEnv


class TableEnv(AECEnv):  # type: ignore[misc]
    """`game` is the single-player game whose observations, and so whose policies, each agent has.

    Rendering shows what a bystander sees, which is no hidden card.
    """

    def __init__(self, name: str, seats: Seats, game: Game, render_mode: str | None, illegal: str) -> None:
        super().__init__()
        check_render_mode(render_mode)
        check_choice("illegal", illegal, ILLEGAL_MODES)
        self.metadata: dict[str, Any] = {
            "name": name,
            "render_modes": RENDER_MODES,
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.seats, self.game, self.render_mode, self.illegal = seats, game, render_mode, illegal
        self.possible_agents = [f"player_{player}" for player in range(seats.players)]
        self.agents: list[str] = []
        self.truncations: dict[str, bool] = {}
        self.action_spaces = {agent: gym.spaces.Discrete(len(game.actions)) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: gym.spaces.Dict(
                observation=observation_space(game),
                action_mask=gym.spaces.Box(0, 1, (len(game.actions),), np.int8),
            )
            for agent in self.possible_agents
        }
        self._display: Display | None = None
        seats.seed(int(np.random.default_rng().integers(MAX_SEED)))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_display": None}

    def observation_space(self, agent: str) -> gym.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """`options["cards"]` stacks the deck. Other keys are ignored, as PettingZoo requires."""
        if seed is not None:
            self.seats.seed(int(seed))
        self.seats.start(parse_ranks((options or {}).get("cards", ())))
        self.agents = list(self.possible_agents)
        self.truncations = dict.fromkeys(self.agents, False)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._skip_agent_selection = None
        self._update_agents([0.0] * len(self.agents))

    def _update_agents(self, rewards: list[float]) -> None:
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
        return {
            "observation": observation,
            "action_mask": (self.game.masks(observation) & in_turn).astype(np.int8),
        }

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
        return self._display.render(
            lambda: self.seats.scene([f"Player {i}" for i in range(self.seats.players)], NOBODY)
        )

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
    """One round of Twenty-One, for 2 to 5 `players`. The last of them deals."""
    game = TwentyOne.from_options(**_game_options(rules, options))
    return TableEnv("twenty_one_v0", MatchSeats(Match(game, rounds=1)), game, render_mode, illegal)


def twenty_one_match(
    render_mode: str | None = None, illegal: str = "stand", *, rules: Rules = None, **options: Any
) -> TableEnv:
    """A match of Twenty-One, with the options of `twentyone/TwentyOneMatch-v0`."""
    game = Match.from_options(**_game_options(rules, options))
    return TableEnv("twenty_one_match_v0", MatchSeats(game), game, render_mode, illegal)


def blackjack(
    players: int = 2, render_mode: str | None = None, illegal: str = "stand", *, rules: Rules = None, **options: Any
) -> TableEnv:
    """One round of Blackjack for 1 to 7 `players`, who share a fresh shoe of six packs unless told otherwise.

    `info["cards_shown"]` counts the face-up cards of each value, Aces first.
    """
    options = _game_options(rules, options)
    if "composition" not in options:
        options.setdefault("decks", 6)
    game = Blackjack.from_options(**options)
    return TableEnv("blackjack_v0", BlackjackSeats(game, players), game, render_mode, illegal)
