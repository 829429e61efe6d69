"""A match of Twenty-One in the terminal, among people and agents."""

import os
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

from ..agents.adapters.policy_reader import read_frozen
from ..core.compiled import Array
from ..core.errors import InputError
from ..envs.common.multiagent_base import MatchSeats
from ..envs.common.opponents import DOCUMENTED_OPPONENT, opponent_tables
from ..evaluations.solving.solve import move_values
from ..evaluations.text_table import TextTable
from ..games.cards import cards_of
from ..games.policies.policy import Policy
from ..games.twenty_one.match_episode import seat_of
from ..games.twenty_one.match_game import Match
from .output import print_tables
from .rules import rules_for
from .terminal import Flags, Quit, Terminal

PEOPLE = ("human", "person", "me")


def _seating(rules: dict[str, Any], watch: str | None, given: list[str]) -> list[str]:
    """Return who plays each seat of the first round. Pops `opponents` and `seat` from `rules`; may add `players`."""
    opponents, seat = rules.pop("opponents", DOCUMENTED_OPPONENT), rules.pop("seat", None)
    if given:
        if watch:
            raise InputError("give --watch or --player, not both")
        players = [name.strip() for names in given for name in names.split(",")]
        if rules.setdefault("players", len(players)) != len(players):
            raise InputError(f"players={rules['players']} needs that many --player flags, not {len(players)}")
        return players
    game = Match.from_options(**rules, seat=seat)
    others = list(opponents) if isinstance(opponents, list) else [opponents] * (game.players - 1)
    if len(others) == game.players:
        del others[seat or 0]
    if len(others) != game.players - 1:
        raise InputError(f"players={game.players} needs {game.players - 1} opponents, not {len(others)}")
    return [*others[: seat or 0], watch or PEOPLE[0], *others[seat or 0 :]]


def _named(player: str) -> tuple[str | None, str]:
    """Split `Ann=human` into a name and a player. The name is None without `=`, or if the text is an existing path."""
    name, equals, who = player.partition("=")
    if not equals or os.path.exists(player):
        return None, player
    if not name.strip() or not who.strip() or not name.isprintable():
        raise InputError(f"a player with a name is written as in Ann=human or Robot=stick-17, not {player!r}")
    return name.strip(), who.strip()


def _told_apart(names: list[str]) -> list[str]:
    """Add a letter to each repeated name. Numbers would be taken for seats, which change as the deal moves."""
    letters = {name: iter(ascii_uppercase) for name in names if names.count(name) > 1}
    return [f"{name} {next(letters[name])}" if name in letters else name for name in names]


class _Match:
    """A match in the terminal. In `agents`, None stands for a person."""

    def __init__(self, terminal: Terminal, game: Match, seated: list[str], watching: int | None) -> None:
        self.terminal, self.game, self.seats, self.watching = terminal, game, MatchSeats(game), watching
        given, players = zip(*map(_named, seated), strict=True)
        self.agents = [None if one in PEOPLE else read_frozen(one, game, legend=terminal.legend) for one in players]
        self.people = self.agents.count(None)
        usual = [agent.name if agent else "You" if self.people == 1 else "Person" for agent in self.agents]
        self.names = _told_apart([own or name for own, name in zip(given, usual, strict=True)])
        self.at_keyboard: int | None = None
        self.sheet: list[list[str]] = []

    @property
    def labels(self) -> list[str]:
        """Each player's name, with their seat in this round. Seats count from 0, as in the rules and coaching text."""
        table, rules = self.seats.tables[0], self.seats.rules[0]
        return [f"{name}, seat {seat_of(table, rules, player)}" for player, name in enumerate(self.names)]

    def values(self, player: int, observation: Array) -> dict[str, float]:
        """Return each move's value in this round, assuming that people and score-watching agents stick at 17."""
        game, seen = self.game.round, self.game.decode(observation)
        usual = read_frozen(DOCUMENTED_OPPONENT, self.game)
        by_seat: list[Policy] = []
        for seat in range(game.players):
            agent = self.agents[(player + seat - seen["seat"]) % game.players]
            by_seat.append(agent if agent and agent.fits_a_table else usual)
        held = cards_of(self.seats.tables[0].hands[seen["seat"]])
        in_round = self.game.in_round(observation)
        values = move_values(game, opponent_tables(by_seat), in_round, held)
        if not values:  # the opponents' policies could not have led to this observation
            values = move_values(game, opponent_tables([read_frozen("random", self.game)]), in_round, held)
        return {game.actions[move]: value for move, value in values.items()}

    def hand_over(self, player: int) -> None:
        """If several people share the keyboard, wait until `player` has it, and clear the screen."""
        if self.people > 1 and self.at_keyboard != player:
            self.terminal.ask(f"\nPass the keyboard to {self.names[player]}, and press Enter. ")
            self.terminal.wipe()
        self.at_keyboard = player

    def decide(self, player: int) -> int:
        """Return the next action of `player`. A person's or a watched agent's turn is shown, with any coaching."""
        observation, agent, terminal = self.seats.observe(player), self.agents[player], self.terminal
        if self.game.decode(observation)["forced"]:
            return 0
        if agent and player != self.watching:
            return agent.act(observation, terminal.rng)
        if not agent:
            self.hand_over(player)
        terminal.show(self.seats.scene(self.labels, player))
        if terminal.coaching:
            values = self.values(player, observation)
            if self.game.each_round.reward == "tally":
                terminal.advise(values, "your chance of winning the round", "{:.1%}")
            else:
                terminal.advise(values, "the points that you can expect from the round")
        if agent:
            move = self.game.actions[agent.act(observation, terminal.rng)]
            print(f"{agent.name}: {move}")
            terminal.wait()
        else:
            move = terminal.choose({"s": "stick", "t": "twist"})
        if terminal.coaching:
            terminal.record_move(f"{self.names[player]}, {self.game.describe(observation)}", move, values[move], values)
        return self.game.actions.index(move)

    def end_turn(self, player: int, twisted: bool) -> None:
        """Show a person their last card, and hide their hand before anyone else comes to the screen."""
        if self.agents[player] is None and self.people > 1 and self.at_keyboard == player:
            if twisted and not self.seats.settled:
                self.terminal.show(self.seats.scene(self.labels, player))
                self.terminal.ask("Your turn is over. Press Enter to hide your hand. ")
            self.terminal.wipe()
            self.at_keyboard = None

    def play(self) -> None:
        self.seats.seed(self.terminal.cards_seed)
        self.seats.start()
        while not self.seats.done:
            player = self.seats.turn
            action, labels = self.decide(player), self.labels
            self.seats.move(action)
            if self.seats.settled or self.seats.turn != player:
                self.end_turn(player, bool(action))
            if self.seats.settled:
                self.end_round(labels)

    def end_round(self, labels: list[str]) -> None:
        """Record the round's winners on the score sheet, and show every hand. `labels` names the players and seats."""
        winners, number = self.seats.info(0)["winners"], len(self.sheet) + 1
        self.sheet.append([str(number), *("1" if i in winners else "." for i in range(len(self.names)))])
        print(f"\nRound {number} goes to {' and '.join(self.names[i] for i in winners)}:", end="")
        self.terminal.show(self.seats.showdown(labels))
        self.terminal.wait()

    def sum_up(self) -> None:
        """Print the tally sheet, the winners of a finished match, and the coach's summary."""
        tally = self.seats.tables["tally"][0, : len(self.names)].tolist()
        print()
        print_tables(TextTable("Tally sheet", ("Round", *self.names), [*self.sheet, ["Total", *map(str, tally)]]))
        if self.seats.done:
            leaders = [name for name, won in zip(self.names, tally, strict=True) if won == max(tally)]
            print("The match goes to", " and ".join(leaders))
        self.terminal.sum_up("wins" if self.game.each_round.reward == "tally" else "points")


def play_twenty_one(terminal: Terminal, flags: Flags) -> None:
    """Play one match, until it ends or a person quits, and print the tally sheet."""
    rules = rules_for("twenty-one", flags.rule, [one for one in (flags.watch, *flags.players) if one])
    if flags.rounds:
        rules["rounds"] = flags.rounds
    watching = (rules.get("seat") or 0) if flags.watch else None
    players = _seating(rules, flags.watch, flags.players)
    match = _Match(terminal, Match.from_options(**rules), players, watching)
    with suppress(Quit):
        match.play()
    if match.people > 1 and not match.seats.done:
        terminal.wipe()
    match.sum_up()
