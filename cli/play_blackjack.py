"""Blackjack in the terminal, with a bankroll."""

from contextlib import suppress
from itertools import count

import numpy as np

from ..agents.adapters.convert import as_policy
from ..core.compiled import Array
from ..core.errors import InputError, check_number
from ..envs.common.multiagent_base import BlackjackSeats
from ..evaluations.solving.solve import move_values
from ..games.blackjack.game import Blackjack
from ..games.blackjack.table import MOST_INSURANCE
from ..games.cards import cards_of
from ..games.moves import DOUBLE, INSURE, MOVES, SPLIT, STAND
from ..games.policies.policy import Policy
from .rules import rules_for
from .terminal import Flags, Quit, Terminal, money

KEYS = dict(zip("shdpri", MOVES, strict=True))
USUAL_BET, ROUNDS_WATCHED = 10.0, 10


class _Round:
    """One round of Blackjack in the terminal, after the bet has been made."""

    def __init__(self, terminal: Terminal, seats: BlackjackSeats, bet: float, bankroll: float) -> None:
        self.terminal, self.seats, self.game = terminal, seats, seats.game
        self.bet, self.bankroll = bet, bankroll
        self.seat = seats.tables[0].seats[0]

    @property
    def spare(self) -> float:
        """The bankroll that is left after all that is staked on this round."""
        return float(self.bankroll - self.bet * (self.seat.stakes[: self.seat.hand_count].sum() + self.seat.insurance))

    def shares(self, observation: Array) -> dict[int, float]:
        """Map each legal, affordable move to the fraction of its stake that the bankroll covers: 1 if it is free."""
        shares = dict.fromkeys(np.flatnonzero(self.game.masks(observation)[: len(MOVES)]).tolist(), 1.0)
        for move, limit in ((DOUBLE, 1), (INSURE, MOST_INSURANCE), (SPLIT, 1)):
            if move in shares:
                shares[move] = min(self.spare / (limit * self.bet), 1.0)
        return {move: share for move, share in shares.items() if share > (1 - 1e-9 if move == SPLIT else 1e-9)}

    def value(self, observation: Array, move: int, share: float) -> float:
        """Return a move's value per unit bet, ignoring the cards in other split hands.

        For a double or insurance, `share` is the fraction of the full amount that is staked.
        """
        value = move_values(self.game, None, observation, cards_of(self.seat.hands[self.seat.playing]))[move]
        return value * (1 + share) / 2 if move == DOUBLE else value * share

    def ask(self, shares: dict[int, float], names: dict[int, str]) -> tuple[int, float]:
        """Ask the person for a move. Return it, and the fraction of a full double or insurance that they bet, or 1."""
        keys = {key: names[move] for move, key in enumerate(KEYS) if move in shares}
        name = self.terminal.choose(keys)
        move = next(move for move in names if names[move] == name)
        if move not in (DOUBLE, INSURE):
            return move, 1.0
        limit = self.bet * (1 if move == DOUBLE else MOST_INSURANCE)
        return move, self.terminal.amount("For how much", limit * shares[move], limit * shares[move]) / limit

    def decide(self, agent: Policy | None) -> tuple[int, float]:
        """Return the next move of `agent`, or else of the person, and the fraction staked of any extra bet it needs."""
        observation, terminal = self.seats.observe(0), self.terminal
        shares = self.shares(observation)
        if len(shares) == 1:
            return STAND, 1.0
        terminal.show(self.seats.scene(["Agent" if agent else "You"], 0))
        names = {move: "decline" if INSURE in shares and move == STAND else MOVES[move] for move in shares}
        if terminal.coaching:
            values = {names[move]: self.value(observation, move, share) for move, share in shares.items()}
            terminal.advise(values, "the mean win for each 1 that you bet")
        if agent:
            move, share = self.game.meanings[agent.act(observation, terminal.rng)]
            move, share = (move, min(share, shares[move])) if move in shares else (STAND, 1.0)
            print(f"{agent.name}: {names[move]}")
            terminal.wait()
        else:
            move, share = self.ask(shares, names)
        if terminal.coaching:
            name = f"{names[move]} for less" if share < shares[move] else names[move]
            value = self.value(observation, move, share)
            terminal.record_move(self.game.describe(observation), name, value, values, self.bet)
        return move, share

    def play(self, agent: Policy | None) -> float:
        """Play the round to its end, and return the money won."""
        self.seats.start()
        while not self.seats.done:
            won = self.bet * self.seats.stake(*self.decide(agent))[0]
        self.terminal.show(self.seats.scene(["Agent" if agent else "You"], 0))
        return won


def play_blackjack(terminal: Terminal, flags: Flags) -> None:
    """Play rounds until the person quits, the bankroll is gone, or `flags.rounds` have been played."""
    if flags.players:
        raise InputError("--player is for twenty-one")
    check_number("--bankroll", flags.bankroll, 0.01, 1e12)
    rules = rules_for("blackjack", flags.rule, [flags.watch] if flags.watch else [], not_inherited=["ledger"])
    game = Blackjack.from_options(**rules)
    agent = as_policy(flags.watch, game, legend=terminal.legend) if flags.watch else None
    seats, bankroll, bet = BlackjackSeats(game, 1), flags.bankroll, USUAL_BET
    seats.seed(terminal.cards_seed)
    rounds = flags.rounds or (ROUNDS_WATCHED if agent else None)
    with suppress(Quit):
        for number in count(1) if rounds is None else range(1, rounds + 1):
            print(f"\nRound {number}. Bankroll {money(bankroll)}.")
            bet = min(bet, bankroll) if agent else terminal.amount("Your bet", bankroll, min(bet, bankroll))
            won = _Round(terminal, seats, bet, bankroll).play(agent)
            bankroll += won
            print(f"Won {money(won)}." if won > 0 else f"Lost {money(-won)}." if won < 0 else "A push.")
            if bankroll < 0.01:
                print("The bankroll is gone.")
                break
    print(f"Final bankroll {money(max(bankroll, 0.0))} ({money(bankroll - flags.bankroll, '+')}).")
    terminal.sum_up("chips")
