"""Twenty-One's rules and hands in English, for the prompts of a language model."""

from collections.abc import Mapping

from ..wording import CARD_VALUES, dealer_shows, own_total
from .rules import OUT

_SCORES = {
    "tally": "You score 1 if you win {}, alone or not, and otherwise 0.",
    "share": "The winners of {} share 1 point equally, and the others score 0.",
    "signed": "You score 1 if you win {} alone, 0 if you share the win, and otherwise -1.",
}


def rules_of_play(players: int) -> str:
    """Return the rules of a round, apart from what it is dealt from and how it is scored."""
    return (
        f"You are playing the card game Twenty-One, for {players} players. {CARD_VALUES} "
        "Each player gets two cards, and any naturals win the round at once. "
        "Otherwise the players take one turn each, and the dealer goes last and chooses as freely as the rest. "
        "Twist takes a card, and stick ends your turn, as does a fifth card. A player who goes bust is out. "
        "Five cards that are not bust beat any fewer. Otherwise the highest total wins, and equal hands share the win. "
        "If all the others go bust, the dealer wins."
    )


def scoring(reward: str, what: str) -> str:
    """Return the sentence on what a player scores. `what` is won or lost, such as "the round"."""
    return _SCORES[reward].format(what)


def hand_in_play(players: int, seen: Mapping[str, int]) -> str:
    """Return the player's place, what the earlier players show, and the hand, from an observation's fields."""
    is_dealer = seen["seat"] == players - 1
    sentences = [f"You are player {seen['seat'] + 1} of {players}{', the dealer' if is_dealer else ''}."]
    for seat in range(seen["seat"]):
        if seen[f"seat_{seat}_shows"] == OUT:
            sentences.append(f"Player {seat + 1} went bust.")
        elif cards := seen[f"seat_{seat}_shows"]:
            sentences.append(f"Player {seat + 1} is still in, with {cards} cards.")
    sentences.append(f"You have {own_total(seen)} in {seen['cards']} cards.")
    if seen["dealer_upcard"]:
        sentences.append(dealer_shows(seen))
    return " ".join(sentences)
