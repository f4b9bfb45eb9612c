"""The command line for files of game records."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from jungle_env.errors import JungleError
from jungle_env.records.arrays import write_arrays
from jungle_env.records.lines import labelled_lines
from jungle_env.records.record import parse_record
from jungle_env.stepping.settings import parse_reward
from jungle_env.support.commands import BAD_INPUT, plain_errors, print_error, printable

MOST_FAULTS = 20

Files = Annotated[tyro.conf.Positional[tuple[Path, ...]], tyro.conf.arg(metavar="RECORDS...")]


@dataclass(frozen=True)
class Check:
    """Replay every record, and report each bad one by line and step."""

    records: Files
    """Files with one game a line, plain or packed with gzip."""

    def run(self) -> None:
        if not all([_check_file(path) for path in self.records]):  # noqa: C419 (check them all)
            raise SystemExit(BAD_INPUT)


@dataclass(frozen=True)
class Arrays:
    """Turn records into observations, masks, actions and returns for offline learning."""

    records: Files
    """Files with one game a line, plain or packed with gzip, all on one layout."""
    out: Annotated[Path, tyro.conf.arg(metavar="FILE.npz")]
    """Where to save the arrays."""
    reward: str = "win"
    """win, stars or margin, or a weighted sum such as win=0.5,margin=0.3."""
    forced_moves: bool = False
    """Keep the decisions with one legal action, which the environments play by themselves."""
    overwrite: bool = False
    """Replace the file if it exists."""

    def run(self) -> None:
        reward = parse_reward(self.reward)
        games, rows = write_arrays(
            self.records, self.out, reward, self.forced_moves, self.overwrite
        )
        print(f"{printable(str(self.out))}: {_count(rows, 'decision')} of {_count(games, 'game')}")


def main(arguments: Sequence[str] | None = None) -> None:
    command = tyro.cli(
        Check | Arrays,
        args=arguments,
        description="Check game records, or turn them into arrays.",
        config=(tyro.conf.FlagCreatePairsOff,),
    )
    with plain_errors():
        if not command.records:
            raise JungleError("name at least one file of records")
        command.run()


def _check_file(path: Path) -> bool:
    games = finished = steps = faults = 0
    try:
        for place, line in (lines := labelled_lines(path)):
            if faults == MOST_FAULTS:
                lines.throw(JungleError(f"{place}: not read, after {MOST_FAULTS} bad records"))
            try:
                record = parse_record(line, place)
            except JungleError as error:
                print_error(f"error: {error}", error)
                faults += 1
            else:
                games += 1
                finished += record.finished
                steps += len(record.steps)
        if not games and not faults:
            raise JungleError(f"{path}: is empty, and so holds no records")
    except JungleError as error:
        if games:
            error.add_note(f"{_count(games, 'good record')} came before that")
        print_error(f"error: {error}", error)
        return False
    summary = f"{_count(games, 'good record')} ({finished:,} finished, {_count(steps, 'step')})"
    print(f"{printable(str(path))}: {summary}, {faults} bad")
    return not faults


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
