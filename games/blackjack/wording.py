"""Blackjack's rules and hands in English, for the prompts of a language model."""

from collections.abc import Mapping

from ...core.errors import join_words
from ..cards import ACE
from ..wording import CARD_VALUES, a_card, dealer_shows, own_total
from .options import DOUBLED_TOTALS, INSURED_UPCARDS, SURRENDERED_UPCARDS, BlackjackOptions


def rules_of_play(game: BlackjackOptions) -> str:
    """Return the rules of a round, apart from what it is dealt from."""
    sentences = [
        "You are playing Blackjack against a dealer, to win as much as you can.",
        CARD_VALUES,
        "Hit takes a card, and stand ends your hand. If you go bust, you lose your bet.",
        f"The dealer plays last, draws to 17, and {'hits' if game.hit_soft_17 else 'stands on'} soft 17.",
        "The higher total wins the amount of the bet, as you do if the dealer goes bust, and a tie pays nothing.",
        f"A natural beats any other hand, and yours pays {game.natural_pays:g} times the bet.",
        _peeking(game),
        _doubling(game),
        _splitting(game),
        _surrendering(game),
        _insuring(game),
    ]
    if game.wager_steps > 1:
        sentences.append("A move with a fraction after it stakes only that part of the amount.")
    return " ".join(filter(None, sentences))


def _peeking(game: BlackjackOptions) -> str:
    if game.peek:
        return "The dealer checks for a natural before you play your hand, and one ends the round."
    return "The dealer's second card comes after you play, and a natural then takes doubled and split bets too."


def _doubling(game: BlackjackOptions) -> str:
    totals = DOUBLED_TOTALS[game.double_on]
    if not totals:
        return ""
    hands = "two cards" if game.double_on == "any" else f"two cards that total {totals[0]} to {totals[-1]}"
    return f"Double, on {hands}, adds the amount of your bet again and takes exactly one card."


def _splitting(game: BlackjackOptions) -> str:
    if game.max_hands == 1:
        return ""
    sentences = [f"Split makes two hands of a pair, each with the same bet, up to {game.max_hands} hands in all."]
    sentences.append("A split hand is never a natural.")
    if DOUBLED_TOTALS[game.double_on]:
        sentences.append(f"You {'may' if game.double_after_split else 'may not'} double after a split.")
    if not game.hit_split_aces:
        sentences.append("Split Aces get one card each.")
    if game.max_hands > 2:
        sentences.append(f"Aces {'may' if game.resplit_aces else 'may not'} be split again.")
    return " ".join(sentences)


def _surrendering(game: BlackjackOptions) -> str:
    if not SURRENDERED_UPCARDS[game.surrender]:
        return ""
    limit = "" if game.surrenders(ACE) else ", except against an Ace"
    return f"Surrender gives up your first two cards for half the bet{limit}."


def _insuring(game: BlackjackOptions) -> str:
    if not (upcards := INSURED_UPCARDS[game.insurance]):
        return ""
    return (
        f"Against {join_words(map(a_card, upcards), 'or')} you may first insure: a side bet of half your bet, "
        "which pays 2 to 1 if the dealer's second card counts 10."
    )


def hand_in_play(seen: Mapping[str, int]) -> str:
    """Return the player's hand and the dealer's upcard, from an observation's fields."""
    cards = "two cards" if seen["two_cards"] else "three or more cards"
    if seen["pair"]:
        cards = "a pair of Aces" if seen["pair"] == ACE else f"a pair of {seen['pair']}s"
    sentences = [f"{'After a split, you' if seen['was_split'] else 'You'} have {own_total(seen)} in {cards}."]
    sentences.append(dealer_shows(seen))
    if seen["insurance_offered"]:
        sentences.append("Insurance is offered.")
    return " ".join(sentences)
