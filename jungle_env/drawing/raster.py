"""Drawings as pixels. The libraries of the `render` extra are loaded on first use."""

import io
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from jungle_env.errors import import_extra
from jungle_env.kernels.schema import Array


def can_rasterize() -> bool:
    return all(find_spec(module) for module in ("resvg_py", "PIL"))


def to_png(svg: str) -> bytes:
    resvg = import_extra("resvg_py", "render")
    return bytes(resvg.svg_to_bytes(svg_string=svg, **_spare_font()))


def to_array(svg: str) -> Array:
    """Rasterize a drawing on white, into an array of height × width × RGB."""
    png = to_png(svg)
    pillow = import_extra("PIL.Image", "render")
    picture = pillow.open(io.BytesIO(png)).convert("RGBA")
    white = pillow.new("RGBA", picture.size, "white")
    return np.array(pillow.alpha_composite(white, picture).convert("RGB"))


def _spare_font() -> dict[str, Any]:
    """Choose a fallback font, pygame's if it is there, since resvg drops text without one."""
    pygame = find_spec("pygame")
    if pygame and pygame.origin:
        font = Path(pygame.origin).with_name("freesansbold.ttf")
        if font.is_file():
            return {"font_files": [str(font)], "sans_serif_family": "FreeSans"}
    return {"sans_serif_family": "DejaVu Sans"}
