"""Measuring the score and the regret of a run's agent."""

import time
from dataclasses import replace

from jungle_env import Game
from jungle_env.stepping.agents import AgentLike
from jungle_eval.costs.mistakes import count_costs
from jungle_eval.costs.played_games import PlayedGamesJob
from jungle_eval.results import Score
from jungle_eval.runner.plan import Plan, match_plan
from jungle_eval.runner.run import Runner
from jungle_eval.tournaments.protocol import protocol_match
from jungle_eval.tournaments.tournament import score_in
from jungle_train.runs.file_names import COST_COLUMNS, KIND_COLUMNS

_PROBE_GAMES = 24
# Larger chunks are cheaper, but Ctrl-C has to wait for those that are under way.
_CHUNK_SECONDS = 0.7


def evaluation_plan(
    agent: AgentLike, opponent: str, game: Game, games: int, seed: int, protocol: str | None = None
) -> Plan:
    if protocol:
        return protocol_match(protocol, agent, opponent, game.players, games)
    return match_plan(agent, opponent, game, games, seed)


def score(plan: Plan, threads: int) -> Score:
    # Outside code is seeded by chunk. The games of our own agents do not depend on the chunks.
    if plan.chunks == 1 or any(entrant.is_outside for entrant in plan.entrants):
        return score_in(plan)
    began = time.perf_counter()
    score_in(replace(plan, games=_PROBE_GAMES))
    in_time = max(1, int(_PROBE_GAMES * _CHUNK_SECONDS / (time.perf_counter() - began)))
    size = min(in_time, -(-plan.total_games // threads))
    return score_in(replace(plan, chunk_games=size), threads)


def costs(plan: Plan, judge: AgentLike) -> dict[str, float]:
    """Measure the cost of a game, in all and for each kind of decision, by the log's columns."""
    tally = count_costs(Runner(), PlayedGamesJob(plan, judge, 0, None))
    found = dict(zip(COST_COLUMNS, tally.lost(), strict=True))
    for kind, columns in KIND_COLUMNS.items():
        found |= zip(columns, tally.lost([kind]), strict=True)
    return {name: value or 0 for name, value in found.items()}
