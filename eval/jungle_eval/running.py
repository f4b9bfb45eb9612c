"""Running a tournament, or scoring one agent against another."""

from collections.abc import Callable
from contextlib import closing

from jungle_env import AgentError, Game, JungleError
from jungle_env.game import LayoutLike
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS
from jungle_env.support.files import PathLike
from jungle_eval.games.chunks import Cast
from jungle_eval.results import Results, Score, measured, summarize
from jungle_eval.schedule.entrants import Agents, enter, labelled
from jungle_eval.schedule.plan import Plan, one_among_copies, round_robin
from jungle_eval.schedule.protocol import protocol_match, protocol_plan
from jungle_eval.stats.tally import Tally
from jungle_eval.storage.folder import prepare_folder, save_position, save_results
from jungle_eval.storage.progress import Journal, open_journal
from jungle_eval.workers.dispatch import Crew
from jungle_eval.workers.jobs import Job

GAMES = 2000

Progress = Callable[[int, int], object]


def tournament(
    agents: Agents = None,
    games: int | None = None,
    players: int = 2,
    layout: LayoutLike = "standard",
    seed: int | None = None,
    *,
    max_rounds: int = MAX_ROUNDS,
    out: PathLike | None = None,
    resume: bool = False,
    records: bool = False,
    protocol: str | None = None,
    workers: int | None = None,
    ray: str | bool | None = None,
    progress: Progress | None = None,
    command: str | None = None,
) -> Results:
    """Play `games` games (2,000), rounded up to whole blocks, in every line-up of the agents.

    `agents` is a list of anything that `jungle_agents.load` takes, or of `label=spec`, or a mapping
    of labels to agents. With fewer than two, the built-in agents join. `seed` is 0 unless given.
    A `protocol`, such as "v1", fixes the opponents, the layout, the dice and the games.

    `out` is a folder for the results, which quote `command`, for the games' `records`, and for the
    progress from which to `resume`. The games are played by `workers` processes, or on `ray`: an
    address, or True for a local cluster. `progress` is told the games played and the games in all.
    """
    if out is None and (resume or records):
        raise JungleError(f"{'--resume' if resume else '--records'} needs a folder: give --out")
    game, crew = Game(players, layout), Crew(workers, ray)
    if protocol is None:
        entrants = enter(agents, game)
        line_ups, orders = round_robin(len(entrants), game.players)
        games, seed = GAMES if games is None else games, 0 if seed is None else seed
        plan = Plan(game, entrants, line_ups, orders, games, seed, max_rounds)
    else:
        plan = protocol_plan(protocol, agents, game, games, seed, max_rounds)
    Cast(plan, 0)  # An agent that cannot be made is refused before any folder is.
    job, hashes = Job(plan, records), [entrant.file_hash() for entrant in plan.entrants]
    folder = None if out is None else prepare_folder(out)
    try:
        if folder is None:
            tally = _play(job, crew, progress)
            return summarize(plan, tally, hashes, command, protocol=plan.protocol)
        with open_journal(folder, job, command, resume) as journal:
            tally = _play(job, crew, progress, journal)
            results = summarize(plan, tally, hashes, journal.command, protocol=plan.protocol)
            save_results(results, folder, again=journal.resumed)
            return results
    except AgentError as error:
        save_position(error, folder)
        raise


def score(
    agent: AgentLike,
    opponent: AgentLike = "greedy",
    games: int = 2000,
    players: int = 2,
    layout: LayoutLike = "standard",
    seed: int = 0,
) -> Score:
    """The agent's mean share of the win in one seat, rotated, among copies of the opponent."""
    game, entrants = Game(players, layout), (labelled(agent), labelled(opponent))
    plan = Plan(game, entrants, *one_among_copies(game.players), games, seed, MAX_ROUNDS)
    return Score(*measured(plan, _play(Job(plan), Crew()), 0)[:4])


def protocol_score(
    agent: AgentLike, opponent: str, players: int, games: int, protocol: str = "v1"
) -> Score:
    """The pair's score over the protocol's first `games` games against one of its opponents."""
    plan = protocol_match(protocol, agent, opponent, players, games)
    return Score(*measured(plan, _play(Job(plan), Crew()), 0, 1)[:4])


def _play(
    job: Job, crew: Crew, progress: Progress | None = None, journal: Journal | None = None
) -> Tally:
    tally, saved = (journal.tally, journal.chunks) if journal else (Tally(), frozenset())
    if progress:
        progress(tally.games, job.plan.total_games)
    if len(saved) == job.plan.chunks:
        return tally
    chunks = (chunk for chunk in range(job.plan.chunks) if chunk not in saved)
    with closing(crew.play(job, chunks)) as finished:
        for played in finished:
            if journal:
                journal.add(played)
            tally += played.tally
            if progress:
                progress(tally.games, job.plan.total_games)
    return tally
