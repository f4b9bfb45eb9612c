"""Running a tournament, or scoring one agent against another."""

from collections.abc import Callable

from jungle_env import AgentError, Game
from jungle_env.files import PathLike
from jungle_env.game import LayoutLike
from jungle_env.opponents import AgentLike
from jungle_env.settings import MAX_ROUNDS
from jungle_eval.chunks import Cast, play_chunk
from jungle_eval.entrants import Agents, enter, labelled
from jungle_eval.plan import Plan, one_among_copies, round_robin
from jungle_eval.results import Results, Score, measured, summarize
from jungle_eval.saving import prepare_folder, save_position, save_results
from jungle_eval.tally import Tally, count

Progress = Callable[[int, int], object]


def tournament(
    agents: Agents = None,
    games: int = 2000,
    players: int = 2,
    layout: LayoutLike = "standard",
    seed: int = 0,
    *,
    max_rounds: int = MAX_ROUNDS,
    out: PathLike | None = None,
    progress: Progress | None = None,
    command: str | None = None,
) -> Results:
    """Play `games` games, rounded up to whole blocks, in every line-up of the agents.

    `agents` is a list of anything that `jungle_agents.load` takes, or of `label=spec`, or a mapping
    of labels to agents. With fewer than two, the built-in agents join. `out` is a folder for
    results.json, which quotes `command`. `progress` is told the games played and the games in all.
    """
    game = Game(players, layout)
    entrants = enter(agents, game)
    line_ups, orders = round_robin(len(entrants), game.players)
    plan = Plan(game, entrants, line_ups, orders, games, seed, max_rounds)
    cast = Cast(plan, 0)  # An agent that cannot be made is refused before any folder is.
    hashes = [entrant.file_hash() for entrant in entrants]
    folder = None if out is None else prepare_folder(out)
    try:
        tally = _play(plan, cast, progress)
    except AgentError as error:
        save_position(error, folder)
        raise
    results = summarize(plan, tally, hashes, command)
    if folder:
        save_results(results, folder)
    return results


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
    return Score(*measured(plan, _play(plan, Cast(plan, 0)), 0)[:4])


def _play(plan: Plan, first_cast: Cast, progress: Progress | None = None) -> Tally:
    tally = Tally()
    for chunk in range(plan.chunks):
        if progress:
            progress(tally.games, plan.total_games)
        tally += count(plan, play_chunk(plan, chunk, None if chunk else first_cast))
    if progress:
        progress(tally.games, plan.total_games)
    return tally
