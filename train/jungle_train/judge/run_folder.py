"""The folder in which a judge's run is kept until it is finished, and the plan of that run."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from jungle_agents.loading.kept_judges import JUDGE_GAMES, kept_paths
from jungle_env import Game, JungleError
from jungle_env.files.disk import read_bytes, write_atomically
from jungle_env.files.json_text import convert, parse_versioned
from jungle_env.internal import judged_layouts

FORMAT = 1
MAX_GAMES = 10**9
PLAN_FILE = "plan.json"
_MAX_BYTES = 2**16
# Much of what is learned holds for any number of players, so further numbers get fewer games.
_SHARES_OF_FIRST = 4


@dataclass(frozen=True)
class Plan:
    """A judge's run: each network trains on from `had` games in the file `start` to `games`.

    With no `start`, the shipped networks are carried over.
    """

    players: tuple[int, ...]
    games: int
    had: int = 0
    start: str | None = None
    is_begun: bool = False

    @property
    def mix(self) -> tuple[int, ...]:
        """The numbers of players, each repeated in proportion to its share of the games."""
        return self.players[:1] * _SHARES_OF_FIRST + self.players[1:]


def default_games(player_counts: int) -> int:
    return JUDGE_GAMES * (_SHARES_OF_FIRST + player_counts - 1) // _SHARES_OF_FIRST


def run_folder(game: Game) -> Path:
    """Name the folder of the layout's run, in the first writable folder for judges."""
    folders = [path.parent for path in kept_paths(game)]
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder / f"{judged_layouts(game).fingerprint}-run"
    raise JungleError(
        f"{folders[0]}: cannot be written; set JUNGLEFEEST_JUDGES to a folder for the judges"
    )


def read_plan(folder: Path) -> Plan | None:
    """Read the plan of the run that was stopped in this folder, if there is one."""
    if not (path := folder / PLAN_FILE).exists():
        return None
    document = parse_versioned(read_bytes(path, _MAX_BYTES), str(path), _MAX_BYTES, FORMAT)
    return convert(document, Plan, str(path))


def write_plan(folder: Path, plan: Plan) -> None:
    write_atomically(folder / PLAN_FILE, json.dumps({"format": FORMAT, **asdict(plan)}) + "\n")
