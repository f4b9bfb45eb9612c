"""The judges that `jungle judge` has kept. Any process may replace one, so each use looks again."""

import os
import shlex
from functools import lru_cache
from pathlib import Path

from jungle_agents.networks.weights_file import (
    SHEET_KIND,
    Header,
    judged_layouts,
    misfit,
    read_weights,
)
from jungle_agents.solver.cache import KEPT_ROOTS
from jungle_env import Game, JungleError, Layout, random_layout
from jungle_env.files.disk import Stamp, stamp_of
from jungle_env.internal import layouts_of
from jungle_env.layouts.family import seed_count, spelled_seeds
from jungle_env.layouts.generating import MAX_SEED
from jungle_env.layouts.loading import source_of

FOLDERS = [root / "judges" for root in KEPT_ROOTS]
# The games of self-play that each network of a judge gets by default.
JUDGE_GAMES = 60_000
_NO_FILE = "FILE.toml"


def kept_paths(game: Game) -> list[Path]:
    """The files in which the judge of exactly this game may be kept, in the order of search."""
    return list(map(Path, _kept_names(game)))


def _kept_names(game: Game) -> list[str]:
    name = f"{judged_layouts(game).fingerprint}-{game.players}p.safetensors"
    return [f"{folder}{os.sep}{name}" for folder in FOLDERS]


def own_judge(game: Game) -> str | None:
    """The path of the judge that was made for exactly this game. A damaged one is an error."""
    for path in _kept_names(game):
        if stamp := stamp_of(path):
            if fault := _fault_of(path, stamp, game):
                raise JungleError(f"{fault}\n{how_to_make_judge(game, overwrite=True)}")
            return path
    return None


def family_judge(game: Game) -> str | None:
    """The path of a family's judge that fits. One that knows the layout wins, then the widest."""
    ranks, judged = {}, judged_layouts(game)
    for folder in FOLDERS:
        for path in map(str, sorted(folder.glob(f"*-{game.players}p.safetensors"))):
            header = _header_of(path, stamp_of(path))
            if isinstance(header, Header) and header.is_for_many_layouts:
                assert header.family is not None
                if not misfit(header, game):
                    ranks[path] = judged in header.family, seed_count(header.family)
    return max(ranks, key=ranks.__getitem__, default=None)


def judge_command(game: Game, *flags: str) -> str:
    """The shell command that makes this game's judge. A layout with no file gets a placeholder."""
    layouts = layouts_of(game)
    like = layouts if isinstance(layouts, Layout) else layouts.like
    seeds = "" if isinstance(layouts, Layout) else f"@{spelled_seeds(layouts.seeds)}"
    source, writing = source_of(like), ""
    if source is None and (seed := _random_seed(like)) is not None:
        source = f"random-{seed}.toml"
        writing = f"jungle layout new {source} --seed {seed} && "
    words = ["jungle", "judge", (source or _NO_FILE) + seeds, "--players", str(game.players)]
    return writing + shlex.join([*words, *flags])


def train_on_command(game: Game, header: Header) -> str:
    """The command that gives a kept judge twice the games that it has had."""
    games = max(2 * header.training.get("games", 0), JUDGE_GAMES)
    return judge_command(game, "--resume", "--games", str(games))


def how_to_make_judge(game: Game, overwrite: bool = False) -> str:
    """A sentence that ends with the command which makes this game's judge, on a line of its own."""
    command = judge_command(game, "--overwrite") if overwrite else judge_command(game)
    lead_in = "To make it anew" if overwrite else "To make one"
    if _NO_FILE in command:
        keywords = f"players=({game.players},)" + (", overwrite=True" if overwrite else "")
        lead_in += f", call jungle_train.train_judge(layout, {keywords}), or with the layout's file"
    return f"{lead_in}, run:\n  {command}"


def _random_seed(layout: Layout) -> int | None:
    digits = layout.name.removeprefix("random-")
    if not digits.isdecimal() or (seed := int(digits)) > MAX_SEED:
        return None
    return seed if random_layout(seed).fingerprint == layout.fingerprint else None


@lru_cache(maxsize=64)
def _fault_of(path: str, stamp: Stamp, game: Game) -> str | None:
    if isinstance(header := _header_of(path, stamp), str):
        return f"the kept judge is damaged: {header}"
    reason = misfit(header, game)
    return reason and f"the kept judge is not this game's: {path}: {reason}"


@lru_cache(maxsize=1024)
def _header_of(path: str, stamp: Stamp | None) -> Header | str:
    """The header of a sound judge, or else what is wrong with the file."""
    try:
        header = read_weights(path)[0]
    except (JungleError, OSError) as error:
        return str(error)
    return header if header.kind == SHEET_KIND else f"{path}: holds no {SHEET_KIND} network"
