"""Running the compiled learners in stages, between which the runner reports and saves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..agents.counting import with_bets
from ..agents.policy import Policy, legal_in, table_policy
from ..agents.tabular import LEARNERS, action_values, new_agent
from ..agents.world import new_world
from ..envs.kernels import seed_tables
from ..envs.shoe import ShoeEnv
from ..envs.single import CardEnv
from ..games.compiled import Array, for_game
from ..games.errors import InputError
from ..games.game import Game
from .settings import Recipe

STAGES = 200
_SHARE_FOR_BETS = 0.25


class _Student:
    """One table of values, learning at one card table."""

    def __init__(self, game: Game, rivals: Any, recipe: Recipe, seed: int, ignores: frozenset[str]) -> None:
        states, algo = game.states(ignores), recipe.algo
        if states is None:
            hint = "turn off play_by_count, give --rule play=POLICY, or use" if game.name == "shoe" else "use"
            raise InputError(f"{game.name} has too many states for {algo} under these rules: {hint} maskable-ppo")
        self.game, self.states, self.algo = game, states, algo
        self.agent = new_agent(algo, legal_in(game, states))
        self.world = new_world(game, rivals, states, recipe.settings["restarts"])
        seed_tables(game.episode, self.world.tables, [seed, seed])

    def learn(self, steps: int, **schedule: Any) -> int:
        agent = self.agent._replace(**schedule)
        return int(for_game(LEARNERS[self.algo], self.game.episode)(self.world, agent, steps))

    def policy(self, game: Game) -> Policy:
        best = action_values(self.agent).argmax(axis=1)
        return table_policy(game, game.all_states(self.states.ignores), best, self.algo)

    def arrays(self) -> dict[str, Array]:
        learned = {"q": self.agent.q, "visits": self.agent.visits, "doubt": self.agent.bonus}
        return learned | {"met": self.world.met, "table": self.world.tables.view(np.uint8)}


class TabularLearner:
    """On the shoe it keeps two tables. Play is learned at a flat bet, since the best move does not depend
    on the stake, and the bets are learned over that play as it stands."""

    def __init__(self, env: CardEnv, recipe: Recipe) -> None:
        self.env, self.recipe, self.steps, self.stage = env, recipe, 0, 0
        self.students: dict[str, _Student] = {}
        if not isinstance(env, ShoeEnv):
            self._enrol("play", env.game, frozenset())
            return
        if env.game.observe == "none":
            raise InputError(f'{recipe.algo} has no memory, so it needs observe="hi-lo" or "composition"')
        unread = frozenset({"bet", *env.game.card_fields})
        if env.play is None:
            count = set() if recipe.settings["play_by_count"] else {"true_count"}
            self._enrol("play", replace(env.game, bets=(1,)), unread | count)
        self._enrol("bets", replace(env.game, bets_only=True), unread)

    def _enrol(self, name: str, game: Game, ignores: frozenset[str]) -> None:
        seed = self.recipe.seed ^ len(self.students) << 62
        self.students[name] = _Student(game, self.env.rivals, self.recipe, seed, ignores)

    def _play(self) -> Policy:
        return getattr(self.env, "play", None) or self.students["play"].policy(self.env.game)

    def train(self, pause: Callable[[], None]) -> None:
        settings = self.recipe.settings
        while self.stage < STAGES:
            schedule = {"recency": settings["recency"]} | {
                name: float(np.linspace(settings[f"{name}_start"], settings[f"{name}_end"], STAGES)[self.stage])
                for name in ("epsilon", "optimism")
            }
            self.stage += 1
            steps = max(settings["steps"] * self.stage // STAGES - self.steps, 0)
            if len(self.students) > 1 and steps:
                self.steps += self.students["play"].learn(int(steps * (1 - _SHARE_FOR_BETS)), **schedule)
                steps = int(steps * _SHARE_FOR_BETS) + 1
                # A bet decides nothing but its own round's stake, so trying them all alike loses nothing.
                schedule["epsilon"], bets = 1.0, self.students["bets"]
                bets.world = bets.world._replace(rivals=self.env.rivals._replace(own=self._play().table.lookup))
            self.steps += [*self.students.values()][-1].learn(steps, **schedule)
            pause()

    def policy(self) -> Policy:
        if "bets" not in self.students:
            return self._play()
        bets = self.students["bets"]
        return with_bets(bets.policy(bets.game), self._play(), self.recipe.algo)

    def face(self, rivals: Array) -> None:
        student = self.students["play"]
        student.world = student.world._replace(rivals=rivals)

    def _arrays(self) -> dict[str, Array]:
        return {f"{name}_{key}": array for name, one in self.students.items() for key, array in one.arrays().items()}

    def state(self) -> dict[str, Array]:
        return {"progress": np.array([self.steps, self.stage]), **self._arrays()}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.steps, self.stage = state["progress"].tolist()
        for key, array in self._arrays().items():
            array[...] = state[key]
