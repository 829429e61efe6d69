"""Simulating only the splits of a Blackjack policy, when the rest of its value is known exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.compiled import Array, Record, for_episode, inlined
from ...core.streams import uniform
from ...envs.common.card_env import CardEnv
from ...games.blackjack.rules import insurance_pays
from ...games.blackjack.table import SHOWDOWN
from ...games.cards import PACK, VALUES
from ...games.moves import SPLIT
from ...games.policies.policy import Policy
from ...games.shoe import is_infinite, take
from ...games.states import Lookup
from ...solvers.analysis import Split
from .episodes import Episodes, play_out, prepare

NO_OFFER = -1


@inlined
def _put_on_top(shoe: Record, value: int) -> None:
    """Take a card of this value out of the shoe, and stack it to be dealt next."""
    place = 0
    while VALUES[place % PACK] != value or not (is_infinite(shoe) or take(shoe, place)):
        place += 1
    shoe.stack[shoe.stacked] = place % PACK
    shoe.stacked += 1


@inlined
def _play_splits(
    episode: Any,
    tables: Array,
    rules: Array,
    policy: Lookup,
    openings: tuple[Array, Array, Array],
    seed: int,
    first: int,
    seen: Array,
    out: Array,
) -> None:
    """For each column of `out`, deal a pair from `openings`, split it, and record the gain over the best chart."""
    table = tables[0]
    deals, cumulative, by_chart = openings
    for index in range(out.shape[1]):
        prepare(table, seed, first + index)
        point, which = uniform(table.choices), 0
        while cumulative[which] <= point:
            which += 1
        card, upcard, insuring = deals[which, 0], deals[which, 1], deals[which, 2]
        for value in (card, upcard, card):
            _put_on_top(table.shoe, value)
        episode.begin(table, rules[0], None)
        if insuring != NO_OFFER:
            episode.step(table, rules[0], None, insuring)
        won = 0.0  # a round that ends at the peek is counted with the unsplit ones
        if table.phase < SHOWDOWN:
            episode.step(table, rules[0], None, SPLIT)
            play_out(episode, table, rules[0], None, policy, seen)
            won = table.seats[0].winnings - insurance_pays(table.seats[0], table.dealer)
        out[0, index] = won - by_chart[which]


class Splits:
    """A sampler of how much more a policy wins on its split hands than the best strategy chart would.

    Only splits are dealt, each in proportion to how often the policy makes it. Samples are multiplied by the chance of
    a split, so that their mean is the gain per round.
    """

    def __init__(self, env: CardEnv, policy: Policy, splits: Sequence[Split]) -> None:
        self.env, self.lookup = env, policy.table.lookup
        splits = sorted(splits, key=_deal)
        chances, by_chart = np.array([(split.chance, split.by_chart) for split in splits], float).T
        self.chance = float(chances.sum())
        cumulative = np.append(np.cumsum(chances / self.chance)[:-1], 1.0)
        self.openings = (np.array([_deal(split) for split in splits]), cumulative, by_chart.copy())

    def sample(self, seed: int, first: int, count: int) -> Array:
        game, out = self.env.game, np.zeros((1, count))
        seen = np.zeros(len(game.fields), np.int64)
        for_episode(_play_splits, game.episode)(
            game.tables(1), self.env.rules, self.lookup, self.openings, seed, first, seen, out
        )
        return self.chance * out


def _deal(split: Split) -> tuple[int, int, int]:
    return split.card, split.upcard, NO_OFFER if split.insuring is None else split.insuring


def play_on_split_hands(env: CardEnv, policy: Policy, seed: int, rounds: int) -> tuple[Array, Array]:
    """Deal some rounds. Return the observations of split hands, and how often a round each action is taken at each."""
    seen, played = [], []
    for steps in Episodes(env, policy).steps(seed, rounds):
        was_split = env.game.columns(steps.observations)["was_split"] > 0
        seen.append(steps.observations[was_split])
        played.append(steps.played[was_split] / rounds)
    return np.concatenate(seen), np.concatenate(played)
