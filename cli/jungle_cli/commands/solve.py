"""`jungle solve`. It imports late, so that --help does not wait for Numba."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import tyro

from jungle_cli.commands.layout import LayoutName
from jungle_cli.errors import plain_errors, say


@dataclass(frozen=True)
class Solve:
    """Solve a small layout exactly, and keep the table for the agent `perfect`."""

    layout: LayoutName
    """A layout file or a shipped name, such as mini."""
    players: int = 2
    """The number of players. Only games of 2 can be solved."""
    threads: Annotated[int | None, tyro.conf.arg(metavar="INT")] = None
    """The number of threads, one for each core by default. The table does not depend on it."""

    def run(self) -> None:
        from jungle_agents.solver.cache import cached_solution
        from jungle_agents.solver.size import check_solvable, count_positions
        from jungle_env import Game, JungleError, load_layout
        from jungle_env.errors import whole_number
        from jungle_env.runtime.progress import shown_stages
        from jungle_env.runtime.threads import MAX_THREADS

        game, began = Game(self.players, load_layout(self.layout)), time.perf_counter()
        if self.threads is not None:
            whole_number("--threads", self.threads, 1, MAX_THREADS)
        check_solvable(game)
        say(f"{game.layout.name}: {count_positions(game):,} positions")
        with shown_stages() as progress:
            solution, path, is_new = cached_solution(game, self.threads, progress)
        took = f"in {time.perf_counter() - began:.1f} seconds" if is_new else "already"
        print(f"Solved {took}.")
        print(f"With perfect play, seat 1's share of the win is {solution.shares[0, 0]:.4%}.")
        if path is None:
            raise JungleError("the table could not be kept, so `perfect` will solve it again")
        say(f"The table is in {path}")


def main(arguments: Sequence[str] | None = None) -> None:
    command = tyro.cli(Solve, args=arguments)

    with plain_errors():
        command.run()
