"""Drawing a scene as an RGB image, whose size depends only on the number of places, as video needs."""

import math
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...core.compiled import Array
from ...games.cards import RANKS, SUITS, rank_name
from ...games.scene import FACE_DOWN, Place, Scene

FELT, INK, RED, PAPER, GOLD, BACK = "#14603f", "#1b1b1b", "#c0262d", "#fdfcf7", "#ffd75e", "#27488c"
CARD_WIDTH, CARD_HEIGHT = 72, 100
PLACE_WIDTH, PLACE_HEIGHT, MARGIN, FOOT = 480, 168, 24, 40
_SUPERSAMPLING = 4
"""Cards are drawn this many times too large and then shrunk, which smooths their edges."""
_SIDES = [(x, y) for x in (-1, 1) for y in (-1, 1)]
_WAIST, _FOUR_ROWS = [(-1, 0), (1, 0)], [(x, y) for x in (-1, 1) for y in (-1, -1 / 3, 1 / 3, 1)]
_PIPS: dict[str, list[Any]] = {
    "2": [(0, -1), (0, 1)],
    "3": [(0, -1), (0, 0), (0, 1)],
    "4": _SIDES,
    "5": [*_SIDES, (0, 0)],
    "6": _SIDES + _WAIST,
    "7": [*_SIDES, *_WAIST, (0, -0.5)],
    "8": [*_SIDES, *_WAIST, (0, -0.5), (0, 0.5)],
    "9": [*_FOUR_ROWS, (0, 0)],
    "10": [*_FOUR_ROWS, (0, -2 / 3), (0, 2 / 3)],
}
"""Where a number card's suit symbols go, from -1 to 1 across and down."""


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def _point_on_a_heart(t: float) -> tuple[float, float]:
    down = 5 * math.cos(2 * t) + 2 * math.cos(3 * t) + math.cos(4 * t) - 13 * math.cos(t)
    return 0.95 * math.sin(t) ** 3, down / 15 - 0.15


def _pip(pen: ImageDraw.ImageDraw, suit: str, x: float, y: float, radius: float, colour: str) -> None:
    """Draw a suit's symbol, centred on `(x, y)`."""

    def shape(points: list[tuple[float, float]]) -> None:
        pen.polygon([(x + radius * across, y + radius * down) for across, down in points], fill=colour)

    turns = [step * math.tau / 60 for step in range(60)]
    heart = [_point_on_a_heart(t) for t in turns]
    stem: list[tuple[float, float]] = [(0, 0), (0.35, 1), (-0.35, 1)]
    if suit == "diamonds":
        shape([(0, -1), (0.75, 0), (0, 1), (-0.75, 0)])
    elif suit == "hearts":
        shape(heart)
    elif suit == "spades":
        shape(stem)
        shape([(0.92 * across, -0.8 * down - 0.2) for across, down in heart])
    else:
        shape(stem)
        for across, down, size in ((0, -0.52, 0.45), (-0.48, 0.2, 0.45), (0.48, 0.2, 0.45), (0, 0, 0.25)):
            shape([(across + size * math.cos(t), down + size * math.sin(t)) for t in turns])


@cache
def _card(card: int) -> Image.Image:
    width, height = _SUPERSAMPLING * CARD_WIDTH, _SUPERSAMPLING * CARD_HEIGHT
    image = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, width - 1, height - 1), 28, PAPER, "#777", 4)
    if card == FACE_DOWN:
        pen.rounded_rectangle((18, 18, width - 19, height - 19), 16, BACK)
        for x, y in np.ndindex(5, 7):
            _pip(pen, "diamonds", 56 + 44 * x, 56 + 48 * y, 19, "#7f9bd6")
    else:
        rank, suit = rank_name(card), SUITS[card // len(RANKS)]
        colour = RED if suit in ("hearts", "diamonds") else INK
        pen.text((46, 46), rank, colour, _font(62 if rank == "10" else 70), "mm", stroke_width=2)
        _pip(pen, suit, 44, 108, 21, colour)
        x, y = width / 2 + 30, height / 2 + 14
        for across, down in _PIPS.get(rank, []):
            _pip(pen, suit, x + 54 * across, y + 122 * down, 29, colour)
        if rank == "A":
            _pip(pen, suit, x - 14, y, 76, colour)
        elif rank not in _PIPS:
            pen.rounded_rectangle((x - 82, y - 150, x + 86, y + 156), 12, "#f6e7b4", colour, 4)
            crown = [(-48, -52), (-58, -120), (-26, -88), (0, -128), (26, -88), (58, -120), (48, -52)]
            pen.polygon([(x + 2 + across, y + down) for across, down in crown], "#d9a520")
            pen.text((x + 2, y + 12), rank, colour, _font(116), "mm", stroke_width=2)
            _pip(pen, suit, x + 2, y + 110, 30, colour)
    return image.resize((CARD_WIDTH, CARD_HEIGHT), Image.Resampling.LANCZOS)


def _draw_place(image: Image.Image, place: Place, left: int, top: int) -> None:
    pen = ImageDraw.Draw(image)
    pen.text((left, top), place.name, "white", _font(18))
    room = (PLACE_WIDTH - MARGIN) // len(place.hands)
    for number, hand in enumerate(place.hands):
        x, y = left + number * room, top + 26
        step = min(CARD_WIDTH + 6, (room - MARGIN / 2 - CARD_WIDTH) / max(len(hand.cards) - 1, 1))
        for position, card in enumerate(hand.cards):
            image.paste(_card(card), (x + int(position * step), y), _card(card))
        if hand.active:
            end = x + CARD_WIDTH + int(step * (len(hand.cards) - 1))
            pen.rounded_rectangle((x - 4, y - 4, end + 3, y + CARD_HEIGHT + 3), 9, outline=GOLD, width=2)
        size = next((size for size in (16, 13, 11) if pen.textlength(hand.caption, _font(size)) < room - 6), 9)
        pen.text((x, y + CARD_HEIGHT + 7), hand.caption, "#d7efe2", _font(size))


def draw(scene: Scene) -> Array:
    """Return a scene as an array of shape `(height, width, 3)`."""
    columns = 1 if len(scene.places) < 4 else 2
    rows = math.ceil(len(scene.places) / columns)
    image = Image.new("RGB", (columns * PLACE_WIDTH, MARGIN + rows * PLACE_HEIGHT + FOOT), FELT)
    for number, place in enumerate(scene.places):
        _draw_place(image, place, MARGIN + number % columns * PLACE_WIDTH, MARGIN + number // columns * PLACE_HEIGHT)
    ImageDraw.Draw(image).text((MARGIN, image.height - FOOT), scene.headline, GOLD, _font(20))
    return np.array(image)
