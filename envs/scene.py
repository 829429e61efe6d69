"""What one player can see of a table. Text and pictures are both drawn from this, so neither can leak a card."""

from dataclasses import dataclass

from ..core.compiled import Record
from ..games.blackjack.game import Blackjack
from ..games.blackjack.shoe_game import BlackjackShoe
from ..games.blackjack.table import INSURING, OVER, PLAYING
from ..games.cards import RANKS, cards_of, has_usable_ace, is_bust, is_two_card_21, rank_name, total
from ..games.game import Game
from ..games.twenty_one.game import TwentyOne
from ..games.twenty_one.match_episode import seat_of
from ..games.twenty_one.match_game import Match
from ..games.twenty_one.rules import is_trick

FACE_DOWN = -1
NOBODY = -1
_SUIT_SIGNS = "♠♥♦♣"


@dataclass(frozen=True)
class Hand:
    cards: list[int]
    caption: str = ""
    active: bool = False


@dataclass(frozen=True)
class Place:
    name: str
    hands: list[Hand]


@dataclass(frozen=True)
class Scene:
    places: list[Place]
    headline: str

    def text(self, suits: bool = True) -> str:
        width, lines = max(len(place.name) for place in self.places), []
        for place in self.places:
            for number, hand in enumerate(place.hands):
                pointer = ">" if hand.active else " "
                name = place.name if number == 0 else ""
                lines.append(f"{pointer} {name:{width}}  {_hand_text(hand, suits)}".rstrip())
        return "\n".join([*lines, self.headline]).rstrip() + "\n"


def _card_text(card: int, suits: bool) -> str:
    if card == FACE_DOWN:
        return "??"
    if suits:
        return rank_name(card) + _SUIT_SIGNS[card // len(RANKS)]
    return rank_name(card)


def _hand_text(hand: Hand, suits: bool) -> str:
    words = [_card_text(card, suits) for card in hand.cards]
    if hand.caption:
        words.append(f"({hand.caption})")
    return " ".join(words)


def _face_down(cards: list[int], face_up: int) -> list[int]:
    """The cards with all but the first `face_up` of them hidden."""
    return [card if position < face_up else FACE_DOWN for position, card in enumerate(cards)]


def _count(hand: Record, may_be_natural: bool = True) -> str:
    if is_bust(hand):
        return f"{total(hand)}, bust"
    if may_be_natural and is_two_card_21(hand):
        return "natural"
    if hand.held < 2:
        return ""
    return f"soft {total(hand)}" if has_usable_ace(hand) else str(total(hand))


def _dealer(hand: Record, shown: bool) -> Place:
    cards = cards_of(hand)
    return Place("Dealer", [Hand(cards, _count(hand)) if shown else Hand(_face_down(cards, 1))])


def _caption(seat: Record, place: int) -> str:
    notes = []
    if count := _count(seat.hands[place], may_be_natural=seat.hand_count == 1):
        notes.append(count)
    if seat.stakes[place] > 1:
        notes.append("doubled")
    if seat.insurance and place == 0:
        notes.append("insured")
    if seat.surrendered:
        notes.append("surrendered")
    return ", ".join(notes)


def _seat(table: Record, index: int, name: str) -> Place:
    seat, hands = table.seats[index], []
    for place in range(seat.hand_count):
        active = table.phase in (INSURING, PLAYING) and (table.turn, seat.playing) == (index, place)
        hands.append(Hand(cards_of(seat.hands[place]), _caption(seat, place), active))
    return Place(name, hands)


def blackjack_scene(table: Record, names: list[str], headline: str = "") -> Scene:
    if not table.dealer.held:
        return Scene([Place(name, [Hand([])]) for name in ("Dealer", *names)], headline)
    places = [
        _dealer(table.dealer, table.phase == OVER),
        *(_seat(table, i, name) for i, name in enumerate(names)),
    ]
    if table.phase == INSURING:
        headline = f"{headline} Insurance?".strip()
    return Scene(places, headline)


def _twenty_one_hand(game: TwentyOne, table: Record, seat: int, face_up: bool) -> Hand:
    hand = table.hands[seat]
    cards, active = cards_of(hand), table.turn == seat and not table.done
    if face_up:
        caption = _count(hand)
        if is_trick(hand):
            caption += ", five-card trick"
        if table.done and table.won[seat]:
            caption += ", wins"
        return Hand(cards, caption, active)
    upcards = 1 if game.dealer_upcard and seat == game.players - 1 else 0
    if is_bust(hand):
        return Hand(cards[:upcards], "bust")  # nobody is told how many cards a bust player took
    return Hand(_face_down(cards, upcards), "", active)


def twenty_one_scene(game: TwentyOne, table: Record, names: list[str], viewer: int) -> Scene:
    """`names` and `viewer` go by player. In a single round, a player's number is their seat."""
    places, headline = [], ""
    for player, name in enumerate(names):
        seat, notes = player, []
        if isinstance(game, Match):
            seat = seat_of(table, game.rules()[0], player)
            if game.rounds > 1:
                notes.append(f"{table.tally[player]} won")
                headline = "The match is over." if table.done else f"Round {table.played + 1} of {game.rounds}"
        if seat == game.players - 1:
            notes.append("deals")
        hand = _twenty_one_hand(game, table, seat, bool(table.done) or player == viewer)
        places.append(Place(f"{name} ({', '.join(notes)})" if notes else name, [hand]))
    return Scene(places, headline)


def scene_of(game: Game, table: Record) -> Scene:
    """What the agent of a single-player environment sees."""

    def names(word: str, players: int, own: int) -> list[str]:
        return ["You" if index == own else f"{word} {index}" for index in range(players)]

    if isinstance(game, TwentyOne):
        word, own = ("Player", table.player) if isinstance(game, Match) else ("Seat", table.seat)
        return twenty_one_scene(game, table, names(word, game.players, own), own)
    if isinstance(game, BlackjackShoe):
        bet, seat = game.bets[table.bet], table.seats[game.seat]
        last = f"Won {bet * seat.winnings:+g}. " if table.dealer.held else ""
        now = "The shoe is over." if table.done else "Place a bet."
        headline = f"{last}{now}" if table.phase == OVER else f"Bet {bet:g}."
        return blackjack_scene(table, names("Seat", game.players, game.seat), headline)
    if isinstance(game, Blackjack):
        return blackjack_scene(table, ["You"], f"Won {table.seats[0].winnings:+g}." if table.done else "")
    own_hand = Hand(cards_of(table.player), _count(table.player), not table.done)
    return Scene(
        [_dealer(table.dealer, table.done), Place("You", [own_hand])],
        f"Won {table.winnings:+g}." if table.done else "",
    )
