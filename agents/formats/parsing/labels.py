"""Reading a strategy chart's row and column labels as hands and upcards. The text must be cleaned by `sheets.tidy`."""

import calendar
import re
from functools import lru_cache

from ....games.cards import ACE, LIMIT, TEN
from ....games.chart import ALL_ROWS, HARD, PAIR, SOFT

Rows = tuple[int, range]
"""HARD, SOFT or PAIR, and the totals or pair cards that a chart's row label covers."""

LOWEST_HARD, LOWEST_SOFT = ALL_ROWS[HARD].start, ALL_ROWS[SOFT].start
_LONGEST_LABEL = 40
_WORDS = ["ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
CARDS = {name: value for value, word in enumerate(_WORDS, start=ACE) for name in (str(value), f"{value:02}", word)}
CARDS |= {"a": ACE, "11": ACE, "deuce": 2} | dict.fromkeys(("t", "j", "q", "k", "jack", "queen", "king"), TEN)
SURRENDERS = PAIR + 1
"""The section of a chart, beside HARD, SOFT and PAIR, whose rows say yes or no to surrendering."""
_KIND_WORDS = {HARD: "hard", SOFT: "soft", PAIR: "pairs?|splits?|splitting"}
_HEADINGS = {
    HARD: "hard|(no|non|not|without) ?usable ?ace|unusable ?ace",
    SOFT: "soft|(with )?usable ?ace",
    PAIR: _KIND_WORDS[PAIR],
    SURRENDERS: "(late ?)?surrenders?",
}
_CARD = "(a|10|11|[1-9]|[tjqk]|ace)"
_MONTHS = [name.lower() for name in calendar.month_abbr]


class LabelError(ValueError):
    """A label that seems to name hands, but is ambiguous or impossible."""


def _unbracketed(text: str) -> str:
    return re.sub(r"^[(\[]([^()\[\]]+)[)\]]$", r"\1", text)


@lru_cache(maxsize=1024)
def upcard_of(text: str) -> int | None:
    """Return the value of an upcard such as `7`, `t`, `ace`, `dealer 7` or `10/j/q/k`, or None. An Ace is 1."""
    text = _unbracketed(text)
    names = re.split(r" ?[/,] ?", re.sub(r"^(dealer|upcard|up|vs\.?|d)[ _]?(?=.)(?!euce)", "", text))
    if text in ("10-k", "t-k") or (len(set(names)) > 2 and {CARDS.get(name) for name in names} == {TEN}):
        return TEN
    if text in ("1/11", "a/1", "a/11"):
        return ACE
    return CARDS.get(names[0]) if len(names) == 1 else None


@lru_cache(maxsize=1024)
def heading_kind(text: str) -> int | None:
    """Return the chart section that a heading names: HARD for `hard totals`, None for `dealer stands on soft 17`."""
    before = "(player'?s? ?|your )?(pair ?)?"
    after = "( ?(totals?|sums?|hands?|pairs?|table|chart|strategy|decisions|moves|plays))*"
    for kind, word in _HEADINGS.items():
        if re.fullmatch(rf"\W*{before}({word}){after}\W*", re.sub("[_-]", " ", text)):
            return kind
    return None


def title_kind(title: str) -> int | None:
    """Return the chart section, such as HARD, SOFT or PAIR, that the name of a file or a tab names, or None."""
    found = [kind for kind, word in _KIND_WORDS.items() if re.search(f"({word})(?![ _-]?17)", title.lower())]
    return found[0] if len(found) == 1 else heading_kind(title.lower())


def _date_numbers(text: str) -> list[int] | None:
    """Return the two numbers of a label that a spreadsheet turned into a date or a time, or None."""
    if match := re.fullmatch(r"\d{4}[-/.](\d\d?)[-/.](\d\d?)( 00:00(:00)?)?", text):
        return [int(match[1]), int(match[2])]
    if match := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}|(\d\d?):(\d\d):00( am)?", text):
        return [int(number) for number in match.groups()[:4] if number]
    month = re.search("|".join(_MONTHS[1:]), text)
    day = re.fullmatch(r"(\d\d?)[-. ]+[a-z]{3,9}\.?(?:[- ]\d{2,4})?|[a-z]{3,9}[-. ]+(\d\d?)", text)
    return [_MONTHS.index(month[0]), int(day[1] or day[2])] if month and day else None


def hand_of(text: str, section: int | None) -> tuple[int, int] | None:
    """Return HARD, SOFT or PAIR with the total or pair card that a label names, or None: `a7` is `(SOFT, 18)`."""
    if match := re.fullmatch(rf"(?:p|pair ?(?:of )?)?{_CARD} ?[,:/&+ -]? ?{_CARD}", text):
        first, second = CARDS[match[1]], CARDS[match[2]]
        if first == second and (text != "11" or section == PAIR):
            return PAIR, first
        if ACE in (first, second) and not re.fullmatch(r"\d+|\d+ ?- ?\d+|p.*", text):
            return SOFT, first + second + TEN
    if match := re.fullmatch(r"(?:p|pair ?(?:of )?)(\w+?)'?s?|(\w+?)'?e?s", text):
        card = CARDS.get(match[1] or match[2]) or CARDS.get(text.removesuffix("s"))
        if card and text != "11s":
            return PAIR, card
    if match := re.fullmatch(r"(h|hard|s|soft)[ _-]?(\d\d?)|(\d\d?) ?(h|hard|s|soft)", text):
        return SOFT if (match[1] or match[4])[0] == "s" else HARD, int(match[2] or match[3])
    if section == PAIR:
        return (PAIR, CARDS[text]) if text in CARDS else None
    if re.fullmatch(r"[0-9]{1,2}", text):
        return SOFT if section == SOFT else HARD, int(text)
    return None


def _span(text: str, section: int | None) -> tuple[int, int, int] | None:
    """Return HARD, SOFT or PAIR, and the two ends of a label such as `5-8`, or None. An open end is 0 or 21."""
    if hand := hand_of(text, section):
        return hand[0], hand[1], hand[1]
    if match := re.fullmatch(r"(.+?) ?(?:\+|(?:or|and|&) (?:more|higher|up|above|over))|(?:>=|≥) ?(.+)", text):
        return (hand := hand_of(match[1] or match[2], section)) and (*hand, LIMIT)
    if match := re.fullmatch(r"(.+?) ?(?:-|(?:or|and|&) (?:less|lower|under|below|fewer))|(?:<=|≤) ?(.+)", text):
        return (hand := hand_of(match[1] or match[2], section)) and (hand[0], 0, hand[1])
    if (match := re.fullmatch(r"([<>]) ?(.+)", text)) and (hand := hand_of(match[2], section)):
        return (hand[0], 0, hand[1] - 1) if match[1] == "<" else (hand[0], hand[1] + 1, LIMIT)
    for dash in re.finditer(r" ?(?:-|\bto\b) ?", text):
        low = hand_of(text[: dash.start()], section)
        high = low and hand_of(text[dash.end() :], low[0])
        if low and high and low[0] == high[0] and low[1] > ACE:
            return low[0], min(low[1], high[1]), max(low[1], high[1])
    return None


def rows_of(text: str, section: int | None) -> Rows | None:
    """Return HARD, SOFT or PAIR and the totals or pair cards that a chart's row label covers, or None for no label."""
    if len(text) > _LONGEST_LABEL:
        return None
    if numbers := _date_numbers(text):
        # Day and month may have changed places. That is harmless to a pair or a range of totals.
        if numbers[0] != numbers[1] and (min(numbers) < LOWEST_HARD or max(numbers) > LIMIT or ":" in text):
            raise LabelError("looks like a label that a spreadsheet turned into a date: retype it as text")
        text = f"{min(numbers)}-{max(numbers)}"
    span = _span(text, section)
    if span is None:
        return None
    kind, low, high = span
    lowest, highest = {HARD: (2, LIMIT), SOFT: (LOWEST_SOFT, LIMIT), PAIR: (ACE, TEN)}[kind]
    if not lowest <= high <= LIMIT or low > highest or 0 < low < lowest:
        raise LabelError(f"is not a {'soft total' if kind == SOFT else 'total or a pair'} that a hand can have")
    return kind, range(max(low, lowest), min(high, highest) + 1)


def bare_label(text: str, section: int | None) -> tuple[str, int | None]:
    """Strip a label of its section (`split8`) or its total (`A,2 (13)`), and return the label and the section."""
    text = _unbracketed(text)
    if match := re.fullmatch(r"(split|pairs?|surrender)[ _-]?(?!of)(.+)", text):
        return match[2], heading_kind(match[1])
    match = re.fullmatch(r"([^(]+?) ?\((.+)\)", text)
    if not match:
        return text, section
    if (kind := heading_kind(match[2])) is not None:
        return match[1], kind
    cards, total = (match[2], match[1]) if _is_total(match[1]) and not _is_total(match[2]) else (match[1], match[2])
    hand = hand_of(cards, section)
    if hand and _is_total(total) and int(re.sub(r"\D", "", total)) in _totals_of(*hand):
        return cards, section
    return text, section


def _is_total(text: str) -> bool:
    return re.fullmatch(r"((h|hard|s|soft) ?)?[0-9]{1,2}", text) is not None


def _totals_of(kind: int, row: int) -> tuple[int, ...]:
    """Return the totals that people count a hand as, with an Ace as 1 or as 11."""
    if kind == PAIR:
        return (2 * ACE, LOWEST_SOFT) if row == ACE else (2 * row,)
    return (row, row - TEN) if kind == SOFT else (row,)


def is_label(text: str, section: int | None) -> bool:
    try:
        return rows_of(*bare_label(text, section)) is not None
    except LabelError:
        return False
