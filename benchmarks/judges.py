"""Measure how true each judge's costs are: python benchmarks/judges.py --help"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import tyro

import jungle_agents
from jungle_agents.judges.accuracy import accuracy_of
from jungle_agents.judges.chances import load_judge
from jungle_env import Game, State
from jungle_env.runtime.threads import usable_cores
from jungle_eval import mistakes, score
from jungle_eval.costs.judge_check import THRESHOLDS, JudgeCheck, confirmation, in_points

BOTS = ("greedy", "heuristic", "mcts")
# Its playouts make it slower than the others.
MCTS_SHARE = 2


def check_of(judge: str, players: int, layout: str) -> JudgeCheck:
    """The games are those of `jungle mistakes`, and not those of the judge's own check."""
    return JudgeCheck(judge, Game(players, layout), usable_cores(), seed=0)


def costs(
    judge: str = "judge",
    layout: str = "standard",
    agents: tuple[str, ...] = (*BOTS, "ppo", "ppo-v2"),
    players: int = 2,
    games: int = 3000,
) -> None:
    """Each agent's cost against the judge, beside what it loses in the same games."""
    check, gaps = check_of(judge, players, layout), []
    # The judge itself loses nothing, which takes few games to show.
    for agent in (*agents, judge):
        gaps.append(gap := check.gap(agent, games // {"mcts": MCTS_SHARE, judge: 10}.get(agent, 1)))
        print(
            f"| `{agent}` | {in_points(gap.lost_by_play)} | {in_points(gap.cost)} "
            f"| {100 * gap.size:+.1f} | {gap.games:,} |",
            flush=True,
        )
    rows = sorted((gap.lost_by_play[0], gap.cost[0]) for gap in gaps)
    apart = [(a, b) for a, b in combinations(rows, 2) if b[0] - a[0] >= 0.05]
    print(
        f"{judge}, {players} players: off by up to {max(abs(gap.size) for gap in gaps):.3f}; "
        f"{sum(a[1] < b[1] for a, b in apart)} of {len(apart)} pairs in the right order"
    )


def confirm(
    judge: str = "judge",
    layout: str = "standard",
    agents: tuple[str, ...] = ("heuristic", "ppo-v2"),
    moves: int = 600,
    threshold: float | None = None,
) -> None:
    """Roll out the first moves that are called mistakes, by default above the judge's threshold."""
    check = check_of(judge, 2, layout)
    own = accuracy_of(load_judge(judge, check.game), check.game).threshold
    least = threshold or own or THRESHOLDS[0]
    rolled_out = {agent: check.rolled_out_mistakes(agent, moves, least) for agent in agents}
    for agent, rows in (rolled_out | {"all": np.vstack([*rolled_out.values()])}).items():
        found = confirmation(rows, least)
        print(
            f"| `{judge}` | {100 * least:g} | `{agent}` | {found.moves} "
            f"| {100 * found.claimed:.1f} | {in_points(found.by_rollouts)} | {found.share:.0%} |"
        )


def decisions(agent: str, judge: str, games: int) -> Iterator[tuple[State, dict[int, float]]]:
    """The agent's positions against the judge, with the judge's win probabilities."""
    game, dice = Game(), np.random.default_rng(0)
    players = jungle_agents.load(agent, game), load_judge(judge, game)
    for number in range(games):
        state = game.new_state()
        while not state.is_terminal:
            if state.is_chance:
                state.apply(int(dice.integers(6)))
                continue
            is_own = state.current_player == number % 2
            if is_own:
                yield state.clone(), players[1].win_chances(state)
            state.apply(players[not is_own].act(state))


def twins(judge: str = "expert-v2", games: int = 100) -> None:
    """The gap between moves that cross bunches of one size in one crate."""
    gaps = []
    for state, chances in decisions("heuristic", judge, games):
        alike: dict[tuple[int, int], list[float]] = {}
        for action, chance in chances.items():
            kind, *place = state.game.action_names[action].split(":")
            if kind == "banana":
                crate, position = map(int, place)
                size = state.game.layout.crates[crate].bunches[position]
                alike.setdefault((crate, size), []).append(chance)
        gaps += [max(group) - min(group) for group in alike.values() if len(group) > 1]
    print(
        f"{judge}: {100 * np.mean(gaps):.2g} points in {len(gaps):,}, up to {100 * max(gaps):.2g}"
    )


def mini(judge: str, games: int = 4000) -> None:
    """The costs by a network that was trained on mini, beside the exact ones of the same games."""
    for agent in ("random", *BOTS):
        count = games // MCTS_SHARE if agent == "mcts" else games
        exact, found = (
            mistakes(agent, "perfect", count, layout="mini", judge=one, top=0)
            for one in ("perfect", judge)
        )
        print(
            f"| `{agent}` | {in_points((exact.lost, exact.low, exact.high))} "
            f"| {in_points((found.lost, found.low, found.high))} "
            f"| {100 * (found.lost - exact.lost):.1f} | {count:,} |",
            flush=True,
        )


def strength(games: int = 20_000, games_with_more: int = 6000) -> None:
    """`expert-v2` against `expert`."""
    for players in 2, 3, 4:
        found = score("expert-v2", "expert", games if players == 2 else games_with_more, players)
        interval = found.score, found.low, found.high
        print(f"{players} players: {in_points(interval)}, {found.games:,}")


if __name__ == "__main__":
    parts = costs, twins, confirm, mini, strength
    tyro.extras.subcommand_cli_from_dict({part.__name__: part for part in parts})
