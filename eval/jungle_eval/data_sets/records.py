"""Playing games for a dataset. Unlike in a tournament, each game has dice of its own."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from jungle_env import Game, JungleError
from jungle_env.errors import whole_number
from jungle_env.files.disk import GIVE_OVERWRITE, PathLike, check_destination
from jungle_env.game import LayoutLike
from jungle_env.kernels.schema import NONE
from jungle_env.records.files import writing_records
from jungle_env.stepping.settings import MAX_ROUNDS
from jungle_eval.runner.entrants import Agents, enter
from jungle_eval.runner.habits import Lengths
from jungle_eval.runner.jobs import ChunkResult, Job
from jungle_eval.runner.plan import MAX_GAMES, Plan, round_robin
from jungle_eval.runner.reserved_names import comparable
from jungle_eval.runner.run import Runner, absolute
from jungle_eval.runner.tally import Tally


class _DataSetJob(Job):
    """Records the first `games` games of a plan, which may end within a block."""

    def __init__(self, plan: Plan, games: int, out: Path) -> None:
        super().__init__(plan, keeps_records=True, out=out)
        self.total_games, self.in_order = games, True

    def _writes(self, out: Path, path: Path) -> bool:
        return comparable(path) == comparable(out)

    def play(self, chunk: int) -> ChunkResult:
        outcomes = self.outcomes(chunk)
        wanted = self.total_games - self.plan.first_game(chunk)
        lines = self._records(chunk, outcomes).splitlines(keepends=True)[:wanted]
        lengths = Lengths(forfeits=int((outcomes.forfeited[:wanted] != NONE).sum()))
        tally = Tally(len(lines), int(outcomes.truncated[:wanted].sum()), lengths=lengths)
        return ChunkResult(chunk, tally, b"".join(lines))


def make_records(
    agents: Agents,
    out: PathLike,
    games: int,
    *,
    players: int = 2,
    layout: LayoutLike = "standard",
    seed: int = 0,
    explore: float = 0,
    max_rounds: int = MAX_ROUNDS,
    on_illegal: str = "raise",
    workers: int | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Tally:
    """Write a file of records, a chunk at a time, and count its games and the unfinished ones."""
    games = whole_number("games", games, 1, MAX_GAMES)
    if not 0 <= explore <= 1:
        raise JungleError(f"explore must be a chance from 0 to 1, not {explore!r}")
    check_destination(file := absolute(out), overwrite, GIVE_OVERWRITE)
    game = Game(players, layout)
    if not (entrants := enter(agents, game, fewest=0)):
        raise JungleError("name at least one agent, such as greedy or expert")
    line_ups, orders = round_robin(len(entrants), game.players)
    each = -(-games // len(line_ups))
    plan = Plan(game, entrants, line_ups, orders, each, seed, max_rounds, on_illegal=on_illegal)
    plan = replace(plan, data_set=True, explore=explore)
    tally = Tally()
    with (
        Runner(workers=workers, progress=progress).run(_DataSetJob(plan, games, file)) as run,
        writing_records(file, overwrite, GIVE_OVERWRITE) as write,
    ):
        for played in run.played:
            write(played.records)
            tally += played.tally
    return tally
