"""The pictures themselves. Each is 100 across and centred on the origin."""

from math import cos, pi, sin

from jungle_env.drawing.markup import circle, line, shape, tag, text
from jungle_env.drawing.palette import DARK_GOLD, GOLD, INK, PALE_GOLD, SHADES, WHITE

# The right wings, and the marks on them.
WINGS = (
    (
        "M2 0C22-4 44 10 38 28C32 44 8 40 2 12ZM2-4C8-40 46-48 47-22C48-2 22 6 2 2Z",
        "M31-21m-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0M23 21m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
    ),
    (
        "M2 0L36 8L27 40L2 14ZM2-6L48-40L41 0L2 3Z",
        "M33-22L38-26L35-6L30-5ZM20-12L25-16L23-4L18-3ZM17 12L27 14L23 27Z",
    ),
    (
        "M2 0Q38 0 33 20Q30 30 39 46Q24 40 21 29Q6 30 2 12Z"
        "M2-4Q14-38 47-36Q50-26 41-21Q46-11 35-8Q34 4 2 2Z",
        "M26-27L33-18L24-9L18-18Z",
    ),
    (
        "M2 2Q30 4 26 34Q4 34 2 12ZM2-2Q6-46 30-46Q52-40 34-16Q52-10 46 2Q30 12 2 3Z",
        "M14-12Q16-32 28-35Q30-22 14-12Z",
    ),
)
# How many petals, and the top one.
PETALS = (
    (5, "M0 0C-34-20-24-48-6-45Q0-49 6-45C24-48 34-20 0 0Z"),
    (6, "M0 0Q-25-24 0-49Q25-24 0 0Z"),
    (4, "M0 0C-42-24-20-58 0-39C20-58 42-24 0 0Z"),
    (10, "M0 0C-16-30-10-47 0-47C10-47 16-30 0 0Z"),
    (3, "M0 4C-48-14-26-42 0-48C26-42 48-14 0 4Z"),
)
SHELL_PATTERNS = {
    "plain": line("M-28 12l3 7M-12 23l2 7M8 24l-1 7M26 13l-3 7", "#5d3519", 3),
    "dots": line("M-29 11h.1M-11 15h.1M11 15h.1M29 11h.1M0 30h.1", "#ffe9a8", 11),
    "stripes": line("M-28 6L-24 23M-10 9L-9 33M10 9L9 33M28 6L24 23", "#ffe9a8", 6),
    "zigzag": line("M-31 11L-20 24L-10 13L0 28L10 13L20 24L31 11", "#ffe9a8", 6),
}


def _outlined(*parts: str, color: str = INK, width: float = 3) -> str:
    return tag("g", *parts, stroke=color, stroke_width=width)


def _mirrored(half: str) -> str:
    return half + tag("g", half, transform="scale(-1 1)")


def turned(art: str, degrees: float) -> str:
    return tag("g", art, transform=f"rotate({degrees:g})")


def _star_outline(points: int, outer: float, inner: float) -> str:
    corners = (
        (inner if corner % 2 else outer, pi * corner / points) for corner in range(2 * points)
    )
    return "M" + "L".join(f"{r * sin(turn):.1f} {-r * cos(turn):.1f}" for r, turn in corners) + "Z"


def butterfly(form: int, color: str) -> str:
    wings, marks = WINGS[form]
    half = (
        _outlined(shape(wings, color))
        + shape(marks, INK, fill_opacity=0.6)
        + line("M1-20Q4-35 11-40", INK, 3)
    )
    return _mirrored(half) + line("M0-12V22", INK, 9) + circle(0, -18, 7, INK)


def flower(form: int, color: str) -> str:
    count, petal = PETALS[form]
    petals = (shape(petal, color, transform=f"rotate({360 * n / count:g})") for n in range(count))
    return _outlined(*petals, circle(0, 0, 12, GOLD), width=2.6) + circle(-3, -3, 3.5, WHITE)


def coconut_half(pattern: str, color: str | None) -> str:
    """Draw half a coconut, which opens upwards."""
    return (
        _outlined(shape("M-44-12C-46 56 46 56 44-12Z", color or "#935a2e"))
        + SHELL_PATTERNS[pattern]
        + _outlined(tag("ellipse", cy=-14, rx=44, ry=17, fill=WHITE))
        + tag("ellipse", cy=-13, rx=31, ry=9, fill="#e9dcc6")
    )


def coconut() -> str:
    return (
        _outlined(circle(0, 0, 43, "#a86a38"))
        + line("M-13-19h.1M9-22h.1M0-3h.1", "#4d2c14", 12)
        + line("M-29 8l3 9M-13 23l2 8M10 23l-1 8M28 7l-3 9", "#7a4721", 3.5)
    )


def banana() -> str:
    return _outlined(
        shape("M22-44L33-42L32-30C54 10 12 56-42 30L-44 21C-4 22 24 2 22-30Z", "#ffdc38"),
        shape("M22-44L33-42L32-33L22-33Z", "#7a5a26"),
    ) + line("M30-14C28 16 2 33-26 29", "#e0a800", 3.5)


def elephant() -> str:
    skin = "#aab9cf"
    ear = _outlined(shape("M14-24C40-46 56-18 45 6C38 24 20 20 14 8Z", skin))
    ear += shape("M26-19C40-27 45-12 39 1C35 10 28 10 26 4Z", "#ffc2d4")
    head = "M-9 16C-34 8-30-35 0-35C30-35 34 8 9 16C8 30 12 35 23 31L27 42C2 53-10 38-9 16Z"
    return (
        _mirrored(ear + _outlined(shape("M11 12Q14 24 23 24Q19 17 19 8Z", WHITE), width=2))
        + _outlined(shape(head, skin))
        + _mirrored(circle(11, -10, 3.8, INK))
        + line("M-4 9h8M-4 18h7", INK, 2)
    )


def joker() -> str:
    """A jester's cap in the four colours."""
    green, blue, pink, purple = (shades.bright for shades in SHADES.values())
    return _outlined(
        shape("M-16 26Q-20-14 0-36Q20-14 16 26Z", pink),
        shape("M-28 26Q-24-2-41-4Q-14-32 0 26Z", green),
        shape("M28 26Q24-2 41-4Q14-32 0 26Z", blue),
        shape("M-30 24Q0 17 30 24V38Q0 32-30 38Z", purple),
        *(circle(x, y, 7, GOLD) for x, y in ((-41, 1), (0, -38), (41, 1))),
    )


def star(lit: bool) -> str:
    outline = shape(_star_outline(5, 48, 25), GOLD if lit else PALE_GOLD)
    return tag("g", outline, stroke=DARK_GOLD, stroke_width=6, transform="translate(0 3)")


def big_star(lit: bool) -> str:
    """A smiling star on a burst."""
    burst = shape(_star_outline(12, 54, 43), "#ff7a2e" if lit else WHITE)
    face = line("M-8-3h.1M8-3h.1", INK, 6.5) + line("M-8 8Q0 16 8 8", INK, 3.5)
    body = shape(_star_outline(5, 41, 23), GOLD if lit else PALE_GOLD)
    return _outlined(burst, body, color=DARK_GOLD, width=3.5) + face


def cross() -> str:
    strokes = "M-33-35Q2-6 35 34M34-35Q-4-2-34 35"
    return line(strokes, WHITE, 22) + line(strokes, INK, 12)


def emblem(color: str, fill: str) -> str:
    """The shape that stands for a colour: a flower, a drop, a coconut or a banana."""
    if color == "green":
        petals = (
            circle(27 * sin(0.4 * pi * n), -27 * cos(0.4 * pi * n), 17, fill) for n in range(5)
        )
        return "".join(petals)
    hole = "a7 7 0 0 0 14 0a7 7 0 0 0-14 0"
    eyes = f"M-20-13{hole}M4-17{hole}M-6 3{hole}"
    outlines = {
        "blue": "M0-46C14-22 31-6 31 13A31 31 0 0 1-31 13C-31-6-14-22 0-46Z",
        "pink": "M-38 0a38 38 0 0 1 76 0a38 38 0 0 1-76 0" + eyes,
        "purple": "M18-44L33-42L32-30C58 14 10 60-44 28L-44 17C-6 16 20 0 18-44Z",
    }
    return shape(outlines[color], fill)


def badge(number: int) -> str:
    """A number in the corner of another picture."""
    disc = circle(27, 27, 23, WHITE, stroke=INK, stroke_width=3)
    return disc + text(str(number), 27, 38, 31, anchor="middle")


def leaf(color: str, vein: str) -> str:
    veins = "M0 50V-34M0 22L-15 6M0 22L15 6M0 0L-13-15M0 0L13-15"
    return shape("M0 44C-40 20-26-26 0-50C26-26 40 20 0 44Z", color) + line(veins, vein, 2.5)
