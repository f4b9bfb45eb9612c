"""The colours of the drawing."""

from typing import NamedTuple

INK = "#25324a"
FAINT_INK = "#667085"
WHITE = "#fff"
PAPER = "#fffdf5"
EDGE = "#d9d3bd"
GOLD = "#ffc61a"
PALE_GOLD = "#fff1b8"
DARK_GOLD = "#b97a00"
JUNGLE = "#14604a"
LEAF = "#1d755a"


class Shades(NamedTuple):
    pale: str
    bright: str
    dark: str


SHADES = {
    "green": Shades("#d9f2c9", "#4cb648", "#23702b"),
    "blue": Shades("#d2ecfc", "#2f9be3", "#14619b"),
    "pink": Shades("#ffdfea", "#f2649b", "#ad2860"),
    "purple": Shades("#e8ddfa", "#9466dc", "#5c35a0"),
}

COLOR_WORDS = {
    "red": "#ee4238",
    "yellow": "#ffd62e",
    "white": "#ffffff",
    "blue": "#3d8df0",
    "orange": "#ff9024",
    "purple": "#a265e0",
    "pink": "#ff8ab8",
    "green": "#4fc155",
    "turquoise": "#35d0c5",
    "brown": "#a06b3e",
    "black": "#3d3d48",
    "grey": "#a9b0ba",
    "gray": "#a9b0ba",
    "violet": "#b57bee",
    "lilac": "#cdaaf0",
    "magenta": "#e542c4",
    "cyan": "#45d8f0",
    "teal": "#1fa39b",
    "lime": "#b2e23a",
    "navy": "#2d4596",
    "indigo": "#5a4fcf",
    "crimson": "#cf2145",
    "maroon": "#8f2a3c",
    "olive": "#909636",
    "beige": "#ecdcb8",
    "gold": "#f0b91d",
    "silver": "#cfd4db",
}
