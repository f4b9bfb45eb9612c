"""Files of records to pick a game from, and one game to step through."""

from functools import cached_property
from itertools import islice
from math import ceil
from typing import Any

from jungle_agents.chances import seat_chances
from jungle_env import JungleError, Record
from jungle_env.records.lines import DamagedGzipError, OverLimitError, labelled_lines
from jungle_env.records.record import parse_record
from jungle_play.session.catalog import Catalog
from jungle_play.session.history import History, shown_name

MAX_FILE_BYTES = 32 * 2**20
MAX_GAMES_IN_FILE = 50_000
MAX_STEPS = 20_000
MOST_GRAPH_POINTS = 400

TOO_LARGE = (
    f"is over the limit of {MAX_FILE_BYTES >> 20} MiB or {MAX_GAMES_IN_FILE:,} games, so it was "
    "not opened. Each line is one game: unpack a .gz, and copy the lines that you want to a new "
    "file, as with head -n 1000 records.jsonl > some.jsonl"
)


class RecordFile:
    """A game is checked when it is asked for, so a large file opens at once."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = shown_name(name)
        self._lines: list[tuple[str, str] | str] = []
        lines = labelled_lines(content, self.name, MAX_FILE_BYTES)
        try:
            for line in islice(lines, MAX_GAMES_IN_FILE + 1):
                self._lines.append(line)
        except DamagedGzipError as error:
            # Listed like a bad last game, so that the games before it can be opened.
            self._lines.append(str(error))
        except OverLimitError:
            raise JungleError(f"{self.name}: {TOO_LARGE}") from None
        if len(self._lines) > MAX_GAMES_IN_FILE:
            raise JungleError(f"{self.name}: {TOO_LARGE}")
        if not self._lines:
            raise JungleError(f"{self.name}: is empty, and so holds no records")
        self.record(1)

    def __len__(self) -> int:
        return len(self._lines)

    def record(self, number: int) -> Record:
        """Games count from 1."""
        if not 1 <= number <= len(self):
            raise JungleError(f"{self.name}: has games 1 to {len(self):,}, and no game {number}")
        if isinstance(entry := self._lines[number - 1], str):
            raise JungleError(entry)
        place, line = entry
        return parse_record(line, place)


class Replay:
    """`frames` are the numbers of steps at which it stops: every decision, and the end."""

    def __init__(self, record: Record, catalog: Catalog) -> None:
        if len(record.steps) > MAX_STEPS:
            raise JungleError(f"a replay has at most {MAX_STEPS:,} steps: {len(record.steps):,}")
        game = record.game
        self.history = History(game, record.agents)
        for step in record.steps:
            self.history.add(game.action_id(step) if isinstance(step, str) else step)
        decisions = [n for n, step in enumerate(record.steps) if isinstance(step, str)]
        self.frames = [*decisions, len(record.steps)]
        self.judge_name, self._judge = catalog.judge(game)

    @cached_property
    def graph(self) -> list[dict[str, Any]]:
        """Each seat's win chance by frame, thinned out in a very long game."""
        last = len(self.frames) - 1
        frames = [*range(0, last, ceil((last + 1) / MOST_GRAPH_POINTS)), last]
        positions = {frame: self.history.positions[self.frames[frame]] for frame in frames}
        return [
            {"frame": frame, "round": state.round, "chances": seat_chances(state, self._judge)}
            for frame, state in positions.items()
        ]
