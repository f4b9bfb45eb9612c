"""The score that `jungle_eval.score` or a protocol gives, played on a run's threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from jungle_env import Game
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS
from jungle_env.support.process_state import PROCESS_LOCK
from jungle_eval.results import Score
from jungle_eval.schedule.entrants import labelled
from jungle_eval.schedule.plan import Plan, one_among_copies
from jungle_eval.schedule.protocol import protocol_match
from jungle_eval.stats.summary import score_of
from jungle_eval.stats.tally import Tally
from jungle_eval.workers.jobs import Job

# Few enough for Ctrl-C to be prompt, and enough that making the agents costs little.
_CHUNK_GAMES = 250


def score(
    agent: Callable[[], AgentLike],
    opponent: str,
    game: Game,
    games: int,
    seed: int,
    threads: int,
    protocol: str | None = None,
) -> Score:
    """`agent` makes one for each thread, because an agent has buffers of its own."""

    def make_job() -> Job:
        with PROCESS_LOCK:
            if protocol:
                plan = protocol_match(protocol, agent(), opponent, game.players, games)
            else:
                entrants = labelled(agent()), labelled(opponent)
                plan = Plan(
                    game, entrants, *one_among_copies(game.players), games, seed, MAX_ROUNDS
                )
            # The games of our own agents do not depend on the chunks.
            return Job(
                plan if _runs_outside_code(plan) else replace(plan, chunk_games=_CHUNK_GAMES)
            )

    idle = [make_job()]
    plan = idle[0].plan
    threads = 1 if _runs_outside_code(plan) else min(threads, plan.chunks)
    idle += [make_job() for _ in range(threads - 1)]

    def play(chunk: int) -> Tally:
        job = idle.pop()
        try:
            return job.play(chunk).tally
        finally:
            idle.append(job)

    with ThreadPoolExecutor(threads) as pool:
        tally = sum((pool.map if threads > 1 else map)(play, range(plan.chunks)), Tally())
    return score_of(plan, tally, 0, 1) if protocol else score_of(plan, tally, 0)


def _runs_outside_code(plan: Plan) -> bool:
    return any(entrant.is_outside for entrant in plan.entrants)
