"""Measuring an agent's regret, in games that it plays or in a file of records."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from jungle_agents.judges.chances import is_default, named_judge
from jungle_agents.loading.built_in import BUILT_IN_AGENTS
from jungle_agents.loading.specs import JUDGE, has_options, parse_spec
from jungle_env import Game, JungleError
from jungle_env.errors import whole_number
from jungle_env.files.disk import (
    GIVE_OVERWRITE,
    PathLike,
    check_destination,
    user_path,
    write_atomically,
)
from jungle_env.game import LayoutLike
from jungle_env.records.files import holds_records
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import Settings
from jungle_eval.costs.decisions_file import DECISIONS_FILE, write_decisions
from jungle_eval.costs.mistakes_file import MISTAKES_FILE
from jungle_eval.costs.played_games import GAMES_FOLDER, PlayedGamesJob
from jungle_eval.costs.recorded_games import RecordsJob, records_job
from jungle_eval.costs.rollouts import RolloutJob
from jungle_eval.costs.summary import summarize
from jungle_eval.costs.tally import CostTally
from jungle_eval.mistake_report import MistakeReport
from jungle_eval.reports.html_page import mistakes_page
from jungle_eval.runner.plan import match_plan
from jungle_eval.runner.run import Runner
from jungle_eval.runner.storage.progress import saved_agents

GAMES = 1000
MAX_TOP = 100
MAX_ROLLOUTS = 100_000
PAGE_FILE = "mistakes.html"

_RECORDS_SUFFIXES = (".jsonl", ".ndjson", ".json", ".gz")


def mistakes(
    agent: AgentLike | PathLike,
    opponent: AgentLike | None = None,
    games: int | None = None,
    players: int | None = None,
    layout: LayoutLike | None = None,
    seed: int | None = None,
    *,
    judge: AgentLike | None = None,
    name: str | None = None,
    top: int = 5,
    out: PathLike | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    command: str | None = None,
    on_illegal: str = "raise",
    resume: bool = False,
    rollouts: int = 0,
    concurrency: int = 1,
) -> MistakeReport:
    """Measure an agent's regret: the win probability that it gives away, and where it does.

    A decision's cost is the judge's best win probability minus that of the move made. An agent
    plays the games that `score` would play. The report is the same with any number of workers.

    Args:
        agent: Anything that `jungle_agents.load` takes, or the path of a file of records, which
            may be packed with gzip.
        opponent: The agent in all other seats. The default is the judge, so that the score
            checks the cost. A resumed run keeps its built-in opponent.
        games: The number of games, rounded up to a multiple of `players`. The default is 1,000.
        players: The number of seats in a game, by default 2. For a file, it leaves out the games
            with another number.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
            The default is `standard`. For a file, it leaves out the games on other layouts. In a
            family, each decision is judged on the layout of its own game.
        seed: The seed of the dice and of the agents' own random numbers. The default is 0.
        judge: An agent with win probabilities, as for `jungle_agents.win_chances`. The default is
            the game's own, which `jungle judge` makes for a layout that has none.
            The report says how far it can be trusted.
        name: The agent in a file whose decisions are judged. The default is the one in the first
            seat of the first game.
        top: How many of the costliest decisions to keep, up to 100.
        out: A folder in which to write mistakes.json, mistakes.html and decisions.csv, which has a
            row for each decision. With a `TextAgent`, each game is also saved as it finishes, in
            the folder `games` there.
        overwrite: Whether to replace an earlier report in `out`.
        workers: The number of processes that play and judge at once. The default is one.
        progress: A function that is called with the games done and the games in all, at the
            start and after each chunk. With a `TextAgent`, each game is a chunk.
        command: A command line for the report to quote.
        on_illegal: What an illegal move does: "raise" an error, or "forfeit" the game, which costs
            all the agent's win probability. Forfeits in a file are counted either way.
        resume: Whether to go on from the games of a `TextAgent` that are saved in `out`.
        rollouts: How often to play each of the costliest decisions, and its better move, to the
            end on the same dice, with the judge in every seat. Give none, or 2 to 100,000.
        concurrency: With a `TextAgent`, how many games to keep going at once in this process, up
            to 1,000. The result does not depend on it. It cannot be combined with `workers`.

    Returns:
        The cost of a game with its 95% confidence interval, its splits, the cost of a decision, the
        agent's score in the same games, and the costliest decisions.

    Raises:
        AgentError: An agent raised an error or played illegally. A note on the error says where
            its position is saved.
        JungleError: An argument is invalid, an agent or the judge cannot be loaded, `out` holds a
            report, a record is bad, or the games of a file differ in their number of players, or
            in their layout while `layout` is not given.
        OSError: A file in `out` cannot be written.
    """
    top = whole_number("top", top, 0, MAX_TOP)
    rollouts = whole_number("rollouts", rollouts, 0, MAX_ROLLOUTS)
    if rollouts == 1:
        raise JungleError("one rollout gives no interval; a few hundred tell most moves apart")
    Settings(on_illegal=on_illegal)  # A misspelt value is refused for a file too.
    runner = Runner(
        workers=workers,
        concurrency=concurrency,
        progress=progress,
        out=out,
        resume=resume,
        command=command,
    )
    folder = runner.folder
    for file in (MISTAKES_FILE, PAGE_FILE, DECISIONS_FILE) if folder else ():
        check_destination(Path(str(folder), file), overwrite, GIVE_OVERWRITE)
    job: PlayedGamesJob | RecordsJob
    if _names_records(agent):
        for option, value in ("opponent", opponent), ("games", games), ("seed", seed):
            if value is not None:
                raise JungleError(f"--{option} is for games to be played, not for records")
        job = records_job(os.fsdecode(agent), name, players, layout, judge, top)
    elif name is not None:
        raise JungleError("--name chooses an agent in a file of records, and none is given")
    else:
        game = Game(_or(players, 2), _or(layout, "standard"))
        saved = saved_agents(folder / GAMES_FOLDER) if folder and resume else []
        other = _default_opponent(game, judge, saved) if opponent is None else opponent
        plan = match_plan(agent, other, game, _or(games, GAMES), _or(seed, 0), on_illegal)
        job = PlayedGamesJob(plan, judge, top, folder)

    job.judge.keeps_rows = folder is not None
    with ExitStack() as until_done:  # A stop in the rollouts leaves an earlier report whole.
        writing = partial(write_decisions, folder, overwrite, until_done) if folder else None
        tally = count_costs(runner, job, writing)
        checks = RolloutJob(job.judge, tally.costliest, rollouts, _or(seed, 0))
        found = checks.costs(runner) if rollouts else None
        report = summarize(job, tally, command, rollouts, found)
    if folder:
        write_atomically(folder / MISTAKES_FILE, report.to_json(), overwrite, GIVE_OVERWRITE)
        write_atomically(folder / PAGE_FILE, mistakes_page(report), overwrite, GIVE_OVERWRITE)
    return report


def count_costs(
    runner: Runner,
    job: PlayedGamesJob | RecordsJob,
    through: Callable[[Iterator[CostTally]], Iterator[CostTally]] | None = None,
) -> CostTally:
    """Run a job, and add up its costs. Each chunk's costs first pass `through` a generator."""
    tally = CostTally(job.judge.top)
    with runner.run(job) as run:
        for costs in (through or iter)(job.costs(run.played)):
            tally.add(costs)
    return tally


def _default_opponent(game: Game, judge: AgentLike | None, saved: list[str]) -> AgentLike:
    """Choose the built-in opponent of the saved games, or else the judge.

    So saved games go on under another judge too. Any other opponent of theirs must be named again,
    as no code is run because a file names it.
    """
    if saved and saved[-1] in BUILT_IN_AGENTS:
        return saved[-1]
    judge = _or(judge, JUDGE)
    if not isinstance(judge, str) or not is_default(judge):
        return judge
    named = named_judge(judge, game)
    return named if parse_spec(named).kind == "built_in" else f"{JUDGE}={named}"


def _or(value: Any, default: Any) -> Any:
    return default if value is None else value


def _names_records(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    text = os.fsdecode(source)
    # An agent's option may name such a file too, as in bot.py:make,book=openings.json.
    is_plain = not has_options(text) and not any(sign in Path(text).name for sign in ",=")
    path = user_path(text)
    if path.suffix.lower() in _RECORDS_SUFFIXES and (os.path.isfile(path) or is_plain):  # noqa: PTH113
        return True
    return text not in BUILT_IN_AGENTS and holds_records(path)
