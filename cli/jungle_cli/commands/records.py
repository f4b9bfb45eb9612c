"""The command line for files of game records. Late imports let --help answer without Numba."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import tyro

from jungle_cli.arguments import with_default
from jungle_cli.errors import BAD_INPUT, plain_errors, print_error, say
from jungle_cli.progress_bar import progress_bar

if TYPE_CHECKING:
    from jungle_env import Game
    from jungle_env.records.arrays import Judge

MOST_FAULTS = 20

Files = Annotated[tyro.conf.Positional[tuple[Path, ...]], tyro.conf.arg(metavar="RECORDS...")]

_NO_JUDGE = re.compile(r"|-.*|[^,]*\.(jsonl?|gz)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Make:
    """Make a dataset: play games, each with its own dice, and save their records."""

    agents: Annotated[tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="AGENT...")]
    """Agents as a tournament takes them. One plays itself, and several take the seats in turn."""
    out: Annotated[Path, tyro.conf.arg(metavar="FILE.jsonl")]
    """Where to save the records. A name that ends in .gz is packed with gzip."""
    games: int = 1000
    """How many games the file is to hold."""
    players: int = 2
    """The number of players: 2, 3 or 4."""
    layout: str = "standard"
    """A shipped layout, the path of a layout file, or a family such as standard@0:256."""
    seed: int = 0
    """Seeds the dice, the exploration and the agents' own random numbers."""
    explore: float = 0.0
    """Epsilon, from 0 to 1: the probability that a random legal move replaces the agent's. The
    record marks such a move, so that no report counts it as the agent's mistake."""
    max_rounds: int = 200
    """A longer game is cut off, and saved as unfinished."""
    on_illegal: Literal["raise", "forfeit"] = "raise"
    """Whether an illegal move stops the command with an error, or loses the agent that game."""
    workers: int = 1
    """The number of worker processes. Any number gives the same file."""
    overwrite: bool = False
    """Replace the file if it exists."""

    def run(self) -> None:
        from jungle_eval.data_sets.records import make_records

        with progress_bar("Playing") as progress:
            made = make_records(**vars(self), progress=progress)
        cut_off = f", {made.truncated:,} cut off by --max-rounds" if made.truncated else ""
        forfeits = made.lengths.forfeits
        forfeited = f", {forfeits:,} forfeited" if forfeits else ""
        say(f"{self.out}: {_count(made.games, 'game')}{cut_off}{forfeited}")


@dataclass(frozen=True)
class Check:
    """Replay every record, and report each bad one by line and step."""

    records: Files
    """Files with one game a line, plain or packed with gzip."""

    def run(self) -> None:
        are_good = [_check_file(path) for path in _at_least_one(self.records)]
        if not all(are_good):
            raise SystemExit(BAD_INPUT)


@dataclass(frozen=True)
class Arrays:
    """Turn records into observations, masks, actions and returns for offline RL or cloning."""

    records: Files
    """Files with one game a line, plain or packed with gzip, all on one layout or in one family."""
    out: Annotated[Path, tyro.conf.arg(metavar="FILE.npz")]
    """Where to save the arrays."""
    layout: Annotated[str | None, tyro.conf.arg(metavar="LAYOUT")] = None
    """The family of the games, such as standard@0:256, whose observation the arrays then have.
    Unless given, the layout of the first game."""
    reward: str = "win"
    """win, stars or margin, or a weighted sum such as win=0.5,margin=0.3."""
    forced_moves: bool = False
    """Keep the decisions with one legal action, which the environments play by themselves."""
    drop_copies: bool = False
    """Leave out each game that has the same layout, players and steps as an earlier one."""
    judge: Annotated[str | None, tyro.conf.arg(metavar="[AGENT]")] = None
    """Add this agent's win probability for every legal action. With no name, it is the game's own
    judge, which is shipped or made by `jungle judge`."""
    overwrite: bool = False
    """Replace the file if it exists."""

    def run(self) -> None:
        from jungle_env.records.arrays import write_arrays
        from jungle_env.stepping.settings import parse_reward

        with progress_bar("Reading games") as progress:
            written = write_arrays(
                _at_least_one(self.records),
                self.out,
                parse_reward(self.reward),
                self.forced_moves,
                self.overwrite,
                layout=self.layout,
                drop_copies=self.drop_copies,
                judge_for=None if self.judge is None else self._judge_for,
                progress=lambda games: progress(games, None),
            )
        say(f"{self.out}: {_count(written.rows, 'decision')} of {_count(written.games, 'game')}")
        outcome = "they are left out" if self.drop_copies else "--drop-copies leaves them out"
        copies = f"{written.copies:,} of {_count(written.games_read, 'game')}"
        print(f"copies of earlier games: {copies}" + (f"; {outcome}" if written.copies else ""))
        if written.judges:
            say("action values by: " + ", ".join(written.judges))

    def _judge_for(self, game: "Game") -> "Judge":
        from jungle_agents.judges.chances import judge_for_data_set
        from jungle_env.records.arrays import Judge

        name, agent = judge_for_data_set(str(self.judge), game)
        return Judge(name, agent.is_exact, agent.action_values)


def main(arguments: Sequence[str] | None = None) -> None:
    given = sys.argv[1:] if arguments is None else arguments
    command = tyro.cli(
        Make | Check | Arrays,
        args=with_default(given, "--judge", "default", lambda one: not _NO_JUDGE.fullmatch(one)),
        description="Make game records, check them, or turn them into arrays.",
        config=(tyro.conf.FlagCreatePairsOff,),
    )
    with plain_errors():
        command.run()


def _at_least_one(records: Sequence[Path]) -> Sequence[Path]:
    from jungle_env.errors import JungleError

    if not records:
        raise JungleError("name at least one file of records")
    return records


def _check_file(path: Path) -> bool:
    from jungle_env.errors import JungleError
    from jungle_env.records.lines import labelled_lines
    from jungle_env.records.record import parse_record

    games = finished = forfeited = steps = faults = 0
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
                forfeited += record.forfeited is not None
                steps += len(record.steps)
        if not games and not faults:
            raise JungleError(f"{path}: is empty, and so holds no records")
    except JungleError as error:
        if games:
            error.add_note(f"{_count(games, 'good record')} came before that")
        print_error(f"error: {error}", error)
        return False
    endings = f"{finished:,} finished" + f", {forfeited:,} forfeited" * bool(forfeited)
    summary = f"{_count(games, 'good record')} ({endings}, {_count(steps, 'step')})"
    say(f"{path}: {summary}, {faults} bad")
    return not faults


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
