"""The job of judging one agent in a file of records."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jungle_env import Game, JungleError, Layout, Record
from jungle_env.errors import suggest
from jungle_env.files.disk import user_path
from jungle_env.game import LayoutLike
from jungle_env.internal import seed_in_family
from jungle_env.layout import DICE
from jungle_env.records.files import labelled_records
from jungle_env.records.lines import labelled_lines
from jungle_env.records.record import parse_record
from jungle_env.records.replay import replayed
from jungle_env.stepping.agents import AgentLike
from jungle_eval.costs.judge import Judge
from jungle_eval.costs.same_judge import names_of
from jungle_eval.costs.tally import CostTally
from jungle_eval.runner.jobs import Work

_CHUNK_CHARACTERS = 2**18


@dataclass(frozen=True)
class Lines:
    """A chunk of a file: each record's number, the words that name its line, and the line."""

    lines: tuple[tuple[int, str, str], ...]

    def __str__(self) -> str:
        return f"from {self.lines[0][1]}"


@dataclass(frozen=True)
class Selection:
    """A filter on records, in which None matches any. `layouts` is a game on the wanted layouts."""

    name: str | None
    players: int | None
    layouts: Game | None

    def takes(self, record: Record) -> bool:
        return (
            self.name in (None, *record.agents)
            and self.players in (None, record.game.players)
            and self._takes_layout(record.game.layout)
        )

    def _takes_layout(self, layout: Layout) -> bool:
        if self.layouts is None:
            return True
        if self.layouts.family:
            return seed_in_family(self.layouts, layout) is not None
        return layout.fingerprint == self.layouts.layout.fingerprint


class RecordsJob(Work):
    """Judges the seats with the selection's name. `file` is the path as the user gave it."""

    in_order = True  # So that the first bad line is the one to be reported.

    def __init__(
        self, path: Path, file: str, games: int, selection: Selection, judge: Judge
    ) -> None:
        self._path, self.file, self.total_games = path, file, games
        self._selection, self.judge, self.agent_name = selection, judge, str(selection.name)
        self._judge_names = names_of(judge)

    def chunks(self) -> Iterator[Lines]:
        lines, size = [], 0
        for number, (place, line) in enumerate(labelled_lines(self._path, self.file), start=1):
            lines.append((number, place, line))
            if (size := size + len(line)) >= _CHUNK_CHARACTERS:
                yield Lines(tuple(lines))
                lines, size = [], 0
        if lines:
            yield Lines(tuple(lines))

    def games_in(self, played: CostTally) -> int:
        return played.games + played.left_out

    def costs(self, played: Iterator[CostTally]) -> Iterator[CostTally]:
        return played

    def opponent_is_judge(self, tally: CostTally) -> bool:
        """Say whether the score can check the cost. It cannot if some moves were random."""
        return tally.against_judge == tally.games and not tally.explored

    def play(self, chunk: Lines) -> CostTally:
        counter = self.judge.counter()
        tally, name = counter.tally, self._selection.name
        for number, place, line in chunk.lines:
            if not self._selection.takes(record := parse_record(line, place)):
                tally.left_out += 1
                tally.keep_names(record.agents)
                continue
            self._check_game(record.game, place)
            is_own = [agent == name for agent in record.agents]
            self.judge.count_record(counter, record, number, _block_of(record), is_own)
            judges = sum(one != name and one.lower() in self._judge_names for one in record.agents)
            tally.against_judge += judges == record.game.players - 1
        return counter.finish()

    def _check_game(self, game: Game, place: str) -> None:
        if game.players != self.judge.game.players:
            raise JungleError(
                f"{place}: has {game.players} players, but an earlier game has "
                f"{self.judge.game.players}; a report is about one kind of game, "
                "so choose with --players"
            )
        if game != self.judge.game and not self.judge.game.family:
            this, earlier = (
                f"{g.layout.name!r} ({g.layout.fingerprint})" for g in (game, self.judge.game)
            )
            raise JungleError(
                f"{place}: has layout {this}, but an earlier game has {earlier}; "
                "a report is about one kind of game, so choose with --layout, which also takes "
                "a family such as standard@0:256"
            )


def records_job(
    file: str,
    name: str | None,
    players: int | None,
    layout: LayoutLike | None,
    judge: AgentLike | None,
    top: int,
) -> RecordsJob:
    """Make the job for a file. The first selected game decides the layout and the judge."""
    path = user_path(file).absolute()
    if path.is_fifo():
        raise JungleError(f"{file}: is a pipe, and cannot be read twice; save the records first")
    wanted = Game(2 if players is None else players, "standard" if layout is None else layout)
    layouts = None if layout is None else wanted
    selection, seen = Selection(name and name.strip(), players, layouts), CostTally(0)
    if not (total := sum(1 for _ in labelled_lines(path, file))):
        raise JungleError(f"{file}: is empty, and so holds no records")
    for _, record in labelled_records(path, file):
        if selection.takes(record):
            agent = record.agents[0] if selection.name is None else selection.name
            game = Game(record.game.players, wanted.family) if wanted.family else record.game
            selection = Selection(agent, players, layouts)
            return RecordsJob(path, file, total, selection, Judge(game, judge, top))
        seen.keep_names(record.agents)
    if name is not None and selection.name not in seen.names:
        raise JungleError(f"{file}: has no agent {name!r:.80}; {suggest(name, seen.names)}")
    asked = [
        f"the agent {name!r:.80}" * (name is not None),
        f"{players} players" * (players is not None),
        f"a layout of the family {wanted.family.name}"
        if wanted.family
        else f"layout {wanted.layout.name!r}" * (layout is not None),
    ]
    raise JungleError(f"{file}: has no game with {' and '.join(filter(None, asked))}")


def _block_of(record: Record) -> int:
    """Identify a game's dice seed by the opening rolls of its first two rounds."""
    second = (replayed(record.game, record.steps).states["round"] == 2).argmax()
    return hash(record.steps[:DICE] + record.steps[second : second + DICE])
