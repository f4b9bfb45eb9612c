"""Storing a judge's measured accuracy in its file, and printing it."""

from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from jungle_agents.judges.accuracy import POOR_ERROR
from jungle_agents.loading.kept_judges import train_on_command
from jungle_agents.networks.weights_file import read_weights
from jungle_env import Game
from jungle_env.errors import printable
from jungle_eval.costs.judge_check import ROLLOUTS, Measurement, in_points

_AGENT_NAMES = {"policy": "a PPO policy", "itself": "the judge itself"}


def stored_figures(measurement: Measurement) -> dict[str, Any]:
    return {
        "error": measurement.error,
        **measurement.confirmation._asdict(),
        "agents": {name: gap._asdict() for name, gap in measurement.gaps.items()},
    }


def show_judge(game: Game, path: Path) -> None:
    """Print the accuracy that the file states for this number of players."""
    header = read_weights(path)[0]
    figures = header.training["accuracy"][str(game.players)]
    headings = "lost by play", "cost", "gap", "games"
    table = Table("agent", *(Column(heading, justify="right") for heading in headings))
    for name, row in figures["agents"].items():
        lost, cost = row["lost_by_play"], row["cost"]
        cells = in_points(lost), in_points(cost), f"{100 * (cost[0] - lost[0]):+z.1f}"
        table.add_row(_AGENT_NAMES.get(name, name), *cells, f"{row['games']:,}")
    print(f"With {game.players} players, in points of win probability with 95% intervals:")
    Console().print(table)
    error, threshold = 100 * figures["error"], 100 * figures["threshold"]
    print(f"The judge's error is {error:.1f} points a game, the widest of these gaps.")
    print(f"It calls a move a mistake above {threshold:g} points.")
    if figures["moves"]:
        print(
            f"It claimed {100 * figures['claimed']:.1f} for each of {figures['moves']:,} such "
            f"moves, and {ROLLOUTS} rollouts of each found {in_points(figures['by_rollouts'])}."
        )
    if figures["error"] > POOR_ERROR:
        print(
            f"This judge is poor: its error is above {100 * POOR_ERROR:g} points. Train it on with:"
            f"\n  {printable(train_on_command(game, header))}"
        )
    print("The judge is", printable(str(path)))
