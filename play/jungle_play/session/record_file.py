"""A file of records to pick a game from."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from jungle_env import JungleError, Record
from jungle_env.errors import suggest
from jungle_env.files import json_text
from jungle_env.layout import MAX_PLAYERS
from jungle_env.records.lines import DamagedGzipError, OverLimitError, check_line, labelled_lines
from jungle_env.records.outcome import win_shares
from jungle_env.records.record import parse_record
from jungle_play.session.history import shown_name

MAX_FILE_BYTES = 32 * 2**20
MAX_GAMES_IN_FILE = 50_000
MOST_AGENTS_LISTED = 200
OUTCOMES = ("won", "lost", "shared", "unfinished")

TOO_LARGE = (
    f"is over the limit of {MAX_FILE_BYTES >> 20} MiB or {MAX_GAMES_IN_FILE:,} games, so it was "
    "not opened. Each line is one game: unpack a .gz, and copy the lines that you want to a new "
    "file, as with head -n 1000 records.jsonl > some.jsonl"
)

# A file that begins with so many bad lines is refused, without a wait for all the others.
_LINES_TRIED = 100


@dataclass(frozen=True)
class Result:
    """The result of a recorded game."""

    agents: tuple[str, ...]
    stars: tuple[int, ...]
    finished: bool
    forfeited: int | None = None

    @property
    def is_decided(self) -> bool:
        return self.finished or self.forfeited is not None

    @property
    def leaders(self) -> list[int]:
        """The winners, or those that a tournament takes for them if it cuts the game off."""
        shares = win_shares(self.stars, self.agents, self.forfeited)
        return [seat for seat, share in enumerate(shares) if share]

    def outcomes(self, agent: str | None) -> list[str]:
        """List the `OUTCOMES` that hold for the agent's best seat, or for the best of all."""
        leaders = self.leaders
        if agent is not None and all(self.agents[seat] != agent for seat in leaders):
            by_stars = "lost"
        else:
            by_stars = "won" if len(leaders) == 1 else "shared"
        return [by_stars] if self.is_decided else [by_stars, "unfinished"]


class RecordFile:
    """A file of records. A game is checked only when asked for, so a large file opens at once.

    `damage` says why the file could not be read to its end, if so. Only whole lines are games.
    """

    def __init__(self, name: str, content: bytes) -> None:
        self.name = shown_name(name)
        self.damage: str | None = None
        self._lines: list[tuple[str, str]] = []
        lines = labelled_lines(content, self.name, MAX_FILE_BYTES, checked=False)
        try:
            for line in islice(lines, MAX_GAMES_IN_FILE + 1):
                self._lines.append(line)
        except DamagedGzipError as error:
            self.damage = str(error)
        except OverLimitError:
            raise JungleError(f"{self.name}: {TOO_LARGE}") from None
        if len(self._lines) > MAX_GAMES_IN_FILE:
            raise JungleError(f"{self.name}: {TOO_LARGE}")
        if not self._lines:
            raise JungleError(self.damage or f"{self.name}: is empty, and so holds no records")
        self._require_a_record()
        if not self.damage and json_text.is_cut_off(self._lines[-1][1]):
            place, _ = self._lines.pop()
            self.damage = f"{place}: is cut off"

    def __len__(self) -> int:
        return len(self._lines)

    @property
    def needs_list(self) -> bool:
        """Whether there is more to show than one game: other games, or the damage."""
        return len(self) > 1 or self.damage is not None

    def record(self, number: int) -> Record:
        """Read and check a game. Games count from 1."""
        if not 1 <= number <= len(self):
            raise JungleError(f"{self.name}: has games 1 to {len(self):,}, and no game {number}")
        place, line = self._lines[number - 1]
        check_line(line, place, is_first=number == 1)
        return parse_record(line, place)

    @cached_property
    def agents(self) -> list[str]:
        """The names that play most often, in alphabetical order."""
        seats = Counter(name for result in self._results.values() for name in result.agents)
        return sorted((name for name, _ in seats.most_common(MOST_AGENTS_LISTED)), key=str.casefold)

    def select(self, agent: str | None, outcome: str | None) -> list[int]:
        """List the numbers of the games with this agent and outcome. None matches any."""
        if outcome is not None and outcome not in OUTCOMES:
            raise JungleError(f"there is no outcome {outcome!r:.80}; {suggest(outcome, OUTCOMES)}")
        if agent is None and outcome is None:
            return list(range(1, len(self) + 1))
        return [
            number
            for number, result in self._results.items()
            if agent in (None, *result.agents) and outcome in (None, *result.outcomes(agent))
        ]

    @cached_property
    def _results(self) -> dict[int, Result]:
        """The result that each game's line states. Replaying them all would take too long."""
        stated = enumerate((_stated_result(*entry) for entry in self._lines), start=1)
        return {number: result for number, result in stated if result}

    def _require_a_record(self) -> None:
        faults = []
        for number in range(1, min(len(self), _LINES_TRIED) + 1):
            try:
                self.record(number)
            except JungleError as error:
                faults.append(error)
            else:
                return
        raise JungleError(self.damage or str(faults[0]))


def _stated_result(place: str, line: str) -> Result | None:
    with suppress(JungleError, ValueError, RecursionError):
        if isinstance(document := json.loads(line.lstrip("\ufeff")), dict):
            fields = {key.strip().lower(): value for key, value in document.items()}
            stated = {key: fields.get(key) for key in ("agents", "stars", "finished", "forfeited")}
            result = json_text.convert(stated, Result, place)
            seats = len(result.agents)
            is_seated = 2 <= seats == len(result.stars) <= MAX_PLAYERS
            if is_seated and result.forfeited in (None, *range(seats)):
                return replace(result, agents=tuple(map(str.strip, result.agents)))
    return None
