"""Running a tournament, or scoring one agent against another."""

from dataclasses import replace

from jungle_env import Game, JungleError
from jungle_env.files.disk import PathLike
from jungle_env.game import LayoutLike
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS
from jungle_eval.overlaps import overlaps
from jungle_eval.results import Results, Score, ScoreWithForfeits
from jungle_eval.runner.entrants import Agents, enter, headers_of, teachers_of, weights_specs
from jungle_eval.runner.jobs import Job
from jungle_eval.runner.plan import Plan, match_plan, round_robin
from jungle_eval.runner.run import Progress, Runner
from jungle_eval.runner.tally import add_up
from jungle_eval.tournaments.mixed_methods import mixed_methods
from jungle_eval.tournaments.protocol import protocol_plan
from jungle_eval.tournaments.results_file import save_results
from jungle_eval.tournaments.summary import score_of, summarize

GAMES = 2000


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
    gzip: bool = False,
    on_illegal: str = "raise",
    concurrency: int = 1,
) -> Results:
    """Play agents against each other on the same dice (common random numbers), and rate them.

    One seed gives one result, whether one process, several workers or Ray plays the games.

    Args:
        agents: A list of anything that `jungle_agents.load` takes, or of `label=spec`, or a
            mapping of labels to agents. Agents that share a label are the training seeds of one
            method. There may be up to 64, and the built-in agents join if there are fewer than two.
        games: The games for each line-up of agents, rounded up to whole blocks. The default is
            2,000.
        players: The number of seats in a game: 2, 3 or 4.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        seed: The seed of the dice and of the agents' own random numbers. The default is 0.
        max_rounds: The round after which a game is cut off and scored by its stars so far.
        out: A folder for the results, the reports and the progress so far. One that already
            holds a tournament is refused, unless `resume` is set.
        resume: Whether to finish the tournament that the same arguments began in `out`.
        records: Whether to write every game to records.jsonl in `out`, at the end or at a stop.
        protocol: A standard protocol, which fixes the opponents, the layouts, the dice and the
            games: "v1", or "unseen-v1", whose scores on seen and unseen layouts `Results.gap`
            looks up. A lone agent is then not joined by the built-in ones.
        workers: The number of processes that play at once. The default is one, or with `ray`
            one for each core.
        ray: The address of a Ray cluster to play on, or True to start a local one.
        progress: A function that is called with the games played and the games in all, at the
            start and after each chunk. With a `TextAgent`, each game is a chunk.
        command: A command line for the results to quote.
        gzip: Whether to compress the records, as records.jsonl.gz. It needs `records`.
        on_illegal: What an illegal move does: "raise" an error, or "forfeit" the game. The agent
            then loses it in all its seats, and the results count its forfeits. Any other fault of
            an agent, such as a server that is down, is an error either way.
        concurrency: With a `TextAgent`, how many games to keep going at once in this process, up
            to 1,000. The result does not depend on it. It cannot be combined with `workers` or
            `ray`.

    Returns:
        The scores and ratings with their 95% confidence intervals, and what reproduces them.

    Raises:
        AgentError: An agent raised an error or played illegally. A note on the error says where
            its position is saved.
        JungleError: An argument is invalid, an agent cannot be loaded, `out` cannot be used or
            resumed, or the workers keep dying.
        OSError: A file in `out` cannot be written.
    """
    if gzip and not records:
        raise JungleError("--gzip compresses the records: give --records too")
    if records and out is None:
        raise JungleError("--records needs a folder: give --out")
    runner = Runner(
        workers=workers,
        ray=ray,
        concurrency=concurrency,
        progress=progress,
        out=out,
        resume=resume,
        gzip=gzip,
        command=command,
    )
    game = Game(players, layout)
    if protocol is None:
        entrants = enter(agents, game)
        limits = GAMES if games is None else games, 0 if seed is None else seed, max_rounds
        plan = Plan(game, entrants, *round_robin(len(entrants), game.players), *limits)
    else:
        plan = protocol_plan(protocol, agents, game, games, seed, max_rounds)
    job = Job(replace(plan, on_illegal=on_illegal), records, runner.folder)
    with runner.run(job) as run:
        headers = headers_of(specs := weights_specs(job.plan.entrants))
        taught_by = teachers_of(job.plan.entrants)
        tally = add_up(job.plan, (chunk.tally for chunk in run.played))
        command = run.saved.command if run.saved else command
        results = summarize(job.plan, tally, job.bundles, command)
        results = replace(
            results,
            overlaps=overlaps(job.plan, headers),
            mixed_methods=mixed_methods(results, specs, headers),
            taught_by=taught_by,
        )
        if runner.folder:
            save_results(results, runner.folder)
        return results


def score(
    agent: AgentLike,
    opponent: AgentLike = "greedy",
    games: int = 2000,
    players: int = 2,
    layout: LayoutLike = "standard",
    seed: int = 0,
    *,
    on_illegal: str = "raise",
) -> Score:
    """Measure one agent among copies of an opponent. It takes each seat in turn on the same dice.

    Args:
        agent: Anything that `jungle_agents.load` takes.
        opponent: The agent in all other seats.
        games: The number of games, rounded up to a multiple of `players`.
        players: The number of seats in a game: 2, 3 or 4.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        seed: The seed of the dice and of the agents' own random numbers.
        on_illegal: What an illegal move does: "raise" an error, or "forfeit" the game.

    Returns:
        The agent's mean share of the win with its 95% confidence interval. Equal agents get
        1 / `players`. With "forfeit", the score also has `forfeits` and `opponent_forfeits`.

    Raises:
        AgentError: An agent raised an error or played illegally.
        JungleError: An argument is invalid, or an agent cannot be loaded.
    """
    return score_in(match_plan(agent, opponent, Game(players, layout), games, seed, on_illegal))


def score_in(plan: Plan, threads: int = 1) -> Score:
    """Score the first of a plan's two entrants. Under a protocol, it is the pair's score."""
    with Runner(threads=threads).run(job := Job(plan)) as run:
        tally = add_up(job.plan, (chunk.tally for chunk in run.played))
    found = score_of(plan, tally, 0, 1) if plan.protocol else score_of(plan, tally, 0)
    if not plan.forfeits:
        return found
    forfeits = tally.habits[0].forfeits, tally.habits[1].forfeits
    return ScoreWithForfeits(found.games, found.score, found.low, found.high, *forfeits)
