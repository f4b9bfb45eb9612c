"""The table that closes a run: the saved agent against the bots, in games it has never seen."""

import json
import sys
import time
from collections.abc import Iterable
from contextlib import chdir
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from jungle_agents.loading.specs import AGENT_FILE
from jungle_env import Game
from jungle_env.errors import printable
from jungle_env.files.disk import write_atomically
from jungle_train.runs.file_names import SCORES_FILE
from jungle_train.runs.scoring import evaluation_plan, score
from jungle_train.runs.seeding import seed_for
from jungle_train.runs.settings import RunSettings

FORMAT = 2
_BOTS = ("random", "greedy", "heuristic")


def show_final_scores(
    settings: RunSettings,
    games: list[Game],
    folder: Path,
    opponents: Iterable[str],
    taught_by: str | None,
) -> None:
    """Score the saved agent against the bots and its opponents, and print and save the table."""
    path, network = folder / AGENT_FILE, getattr(settings, "network", None)
    agent = f"{path},network={network}" if network else path
    began, seed = time.monotonic(), seed_for(settings, "final scores")
    rows: list[dict[str, Any]] = []
    with Console(stderr=True).status("scoring the new agent"):
        for game, opponent in product(games, dict.fromkeys((*_BOTS, *opponents))):
            plan = evaluation_plan(agent, opponent, game, settings.final_games, seed)
            with chdir("."):  # The opponent may change the working folder.
                result = score(plan, settings.threads)
            rows.append({"opponent": opponent, "players": game.players, **asdict(result)})
    document = {"format": FORMAT, "seed": seed, "taught_by": taught_by, "scores": rows}
    write_atomically(folder / SCORES_FILE, json.dumps(document, indent=2) + "\n")
    print(f"scoring took {time.monotonic() - began:.0f} s", file=sys.stderr)
    headings = ("players", "score", "95% interval", "games")
    table = Table("against", *(Column(heading, justify="right") for heading in headings))
    for row in rows:
        table.add_row(
            Text(printable(row["opponent"])),
            str(row["players"]),
            f"{row['score']:.1%}",
            f"{row['low']:.1%} to {row['high']:.1%}",
            f"{row['games']:,}",
        )
    Console().print(table)
    if taught_by:
        print(f"It was taught by {printable(taught_by)}, and did not learn from rewards alone.")
    print(f"The agent is {agent}")
