"""Where `jungle judge` keeps the judges that it has made."""

from pathlib import Path

from jungle_agents.networks.weights_file import judged_layouts
from jungle_agents.solver.cache import KEPT_ROOTS
from jungle_env import Game

FOLDERS = [root / "judges" for root in KEPT_ROOTS]


def kept_paths(game: Game) -> list[Path]:
    """The files in which the judge of exactly this game may be kept, in the order of search."""
    name = f"{judged_layouts(game).fingerprint}-{game.players}p.safetensors"
    return [folder / name for folder in FOLDERS]
