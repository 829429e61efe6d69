"""A match of Twenty-One in the terminal, among people and agents."""

from contextlib import suppress
from typing import Any

from ..agents.loading import as_snapshot
from ..core.compiled import Array
from ..core.errors import InputError
from ..envs.opponents import DOCUMENTED_OPPONENT, opponent_tables
from ..envs.seats import MatchSeats
from ..evaluations.solving import move_values
from ..evaluations.tables import TextTable
from ..games.cards import cards_of
from ..games.policies.policy import Policy
from ..games.twenty_one.match_game import Match
from .output import print_tables
from .terminal import Quit, Terminal

PEOPLE = ("human", "person", "me")


def _seating(rules: dict[str, Any], watch: str | None, given: list[str] | None) -> list[str]:
    """Who plays, from the first seat of the first round. Takes what it uses out of `rules`."""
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


class _Match:
    def __init__(self, terminal: Terminal, game: Match, players: list[str], watching: int | None) -> None:
        self.terminal, self.game, self.seats, self.watching = terminal, game, MatchSeats(game), watching
        self.agents = [None if name in PEOPLE else as_snapshot(name, game, legend=terminal.legend) for name in players]
        self.people = self.agents.count(None)
        self.names = [
            f"{i + 1}. {agent.name if agent else 'You' if self.people == 1 else 'Person'}"
            for i, agent in enumerate(self.agents)
        ]
        self.at_keyboard: int | None = None
        self.sheet: list[list[str]] = []

    def values(self, player: int, observation: Array) -> dict[str, float]:
        """Each move's worth in this round. People, and agents that read the tally, are taken to stick at 17."""
        game, seen = self.game.round, self.game.decode(observation)
        usual = as_snapshot(DOCUMENTED_OPPONENT, self.game)
        by_seat: list[Policy] = []
        for seat in range(game.players):
            agent = self.agents[(player + seat - seen["seat"]) % game.players]
            by_seat.append(agent if agent and agent.fits_a_table else usual)
        held = cards_of(self.seats.tables[0].hands[seen["seat"]])
        in_round = self.game.in_round(observation)
        values = move_values(game, opponent_tables(by_seat), in_round, held)
        if not values:  # they never do what was seen
            values = move_values(game, opponent_tables([as_snapshot("random", self.game)]), in_round, held)
        return {game.actions[move]: value for move, value in values.items()}

    def hand_over(self, player: int) -> None:
        if self.people > 1 and self.at_keyboard != player:
            self.terminal.ask(f"\nPass the keyboard to {self.names[player]}, and press Enter. ")
            self.terminal.wipe()
        self.at_keyboard = player

    def decide(self, player: int) -> int:
        observation, agent, terminal = self.seats.observe(player), self.agents[player], self.terminal
        if self.game.decode(observation)["forced"]:
            return 0
        if agent and player != self.watching:
            return agent.act(observation, terminal.rng)
        if not agent:
            self.hand_over(player)
        terminal.show(self.seats.scene(self.names, player))
        if terminal.coaching:
            terminal.advise(values := self.values(player, observation))
        if agent:
            move = self.game.actions[agent.act(observation, terminal.rng)]
            print(f"{agent.name}: {move}")
            terminal.wait()
        else:
            move = terminal.choose({"s": "stick", "t": "twist"})
        if terminal.coaching:
            terminal.charge(f"{self.names[player]}, {self.game.describe(observation)}", move, values[move], values)
        return self.game.actions.index(move)

    def end_turn(self, player: int, twisted: bool) -> None:
        """Show a person their last card, and hide their hand before anyone else comes to the screen."""
        if self.agents[player] is None and self.people > 1 and self.at_keyboard == player:
            if twisted and not self.seats.settled:
                self.terminal.show(self.seats.scene(self.names, player))
                self.terminal.ask("Your turn is over. Press Enter to hide your hand. ")
            self.terminal.wipe()
            self.at_keyboard = None

    def play(self) -> None:
        self.seats.seed(self.terminal.cards_seed)
        self.seats.start()
        while not self.seats.done:
            player = self.seats.turn
            action = self.decide(player)
            self.seats.move(action)
            if self.seats.settled or self.seats.turn != player:
                self.end_turn(player, bool(action))
            if self.seats.settled:
                winners = self.seats.info(0)["winners"]
                self.sheet.append(
                    [
                        str(len(self.sheet) + 1),
                        *("1" if i in winners else "." for i in range(len(self.names))),
                    ]
                )
                print(
                    f"\nRound {len(self.sheet)} goes to {' and '.join(self.names[i] for i in winners)}:",
                    end="",
                )
                self.terminal.show(self.seats.showdown(self.names))
                self.terminal.wait()

    def sum_up(self) -> None:
        tally = self.seats.tables["tally"][0, : len(self.names)].tolist()
        print()
        print_tables(TextTable("Tally sheet", ("Round", *self.names), [*self.sheet, ["Total", *map(str, tally)]]))
        if self.seats.done:
            print(
                "The match goes to",
                " and ".join(name for name, won in zip(self.names, tally, strict=True) if won == max(tally)),
            )
        self.terminal.sum_up("in wins")


def play_twenty_one(terminal: Terminal, rules: dict[str, Any], watch: str | None, given: list[str] | None) -> None:
    watching = (rules.get("seat") or 0) if watch else None
    players = _seating(rules, watch, given)
    match = _Match(terminal, Match.from_options(**rules), players, watching)
    with suppress(Quit):
        match.play()
    if match.people > 1 and not match.seats.done:
        terminal.wipe()
    match.sum_up()
