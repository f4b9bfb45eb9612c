"""Finding the judges that `jungle judge` has cached, which any process may replace."""

import os
import shlex
from functools import lru_cache
from pathlib import Path

from jungle_agents.networks.weights_file import SHEET_KIND, Header, misfit, read_weights
from jungle_agents.solver.cache import KEPT_ROOTS
from jungle_env import Game, JungleError, Layout
from jungle_env.files.disk import Stamp, stamp_of
from jungle_env.internal import judged_layouts, layouts_of
from jungle_env.layouts.family import seed_count, spelled_seeds
from jungle_env.layouts.loading import source_of

FOLDERS = [root / "judges" for root in KEPT_ROOTS]
# The games of self-play that each network of a judge gets by default.
JUDGE_GAMES = 60_000
_NO_FILE = "FILE.toml"


def kept_paths(game: Game) -> list[Path]:
    """List the paths where this game's own judge may be, in the order in which they are tried."""
    return list(map(Path, _kept_names(game)))


def _kept_names(game: Game) -> list[str]:
    name = f"{judged_layouts(game).fingerprint}-{game.players}p.safetensors"
    return [f"{folder}{os.sep}{name}" for folder in _folders()]


def _folders() -> list[Path]:
    """Put writable folders first, so that a judge in a read-only one hides no new one."""
    return sorted(FOLDERS, key=lambda folder: not os.access(folder, os.W_OK))


def own_judge(game: Game) -> str | None:
    """Find the judge that was trained for exactly this game. A damaged file is an error."""
    for path in _kept_names(game):
        if stamp := stamp_of(path):
            if fault := _fault_of(path, stamp, game):
                raise JungleError(f"{fault}\n{how_to_make_judge(game, overwrite=True)}")
            return path
    return None


def family_judge(game: Game) -> str | None:
    """Find a family's judge. One that trained on this layout wins, then the largest family."""
    ranks, judged = {}, judged_layouts(game)
    for folder in _folders():
        for path in map(str, sorted(folder.glob(f"*-{game.players}p.safetensors"))):
            header = _header_of(path, stamp_of(path))
            if isinstance(header, Header) and header.is_for_many_layouts:
                assert header.family is not None
                if not misfit(header, game):
                    ranks[path] = judged in header.family, seed_count(header.family)
    return max(ranks, key=ranks.__getitem__, default=None)


def judge_command(game: Game, *flags: str) -> str:
    """Return the command that trains this game's judge, with a placeholder for a missing file."""
    layouts = layouts_of(game)
    like = layouts if isinstance(layouts, Layout) else layouts.like
    seeds = "" if isinstance(layouts, Layout) else f"@{spelled_seeds(layouts.seeds)}"
    source = (source_of(like) or _NO_FILE) + seeds
    return shlex.join(["jungle", "judge", source, "--players", str(game.players), *flags])


def train_on_command(game: Game, header: Header) -> str:
    """Return the command that trains a cached judge on to twice its number of games."""
    games = max(2 * header.training.get("games", 0), JUDGE_GAMES)
    return judge_command(game, "--resume", "--games", str(games))


def how_to_make_judge(game: Game, overwrite: bool = False) -> str:
    """Return the advice on how to train this game's judge, with the command on its own line."""
    command = judge_command(game, "--overwrite") if overwrite else judge_command(game)
    lead_in = "To make it anew" if overwrite else "To make one"
    if _NO_FILE in command:
        keywords = f"players=({game.players},)" + (", overwrite=True" if overwrite else "")
        lead_in += f", call jungle_train.train_judge(layout, {keywords}), or with the layout's file"
    return f"{lead_in}, run:\n  {command}"


@lru_cache(maxsize=64)
def _fault_of(path: str, stamp: Stamp, game: Game) -> str | None:
    if isinstance(header := _header_of(path, stamp), str):
        return f"the kept judge is damaged: {header}"
    reason = misfit(header, game)
    return reason and f"the kept judge is not this game's: {path}: {reason}"


@lru_cache(maxsize=1024)
def _header_of(path: str, stamp: Stamp | None) -> Header | str:
    """Return the header of a judge's file, or a message that says what is wrong with it."""
    try:
        header = read_weights(path)[0]
    except (JungleError, OSError) as error:
        return str(error)
    return header if header.kind == SHEET_KIND else f"{path}: holds no {SHEET_KIND} network"
