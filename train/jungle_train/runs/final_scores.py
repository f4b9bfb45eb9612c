"""The table that closes a run: the saved agent against the bots, in games it has never seen."""

import json
from collections.abc import Iterable
from dataclasses import asdict

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

import jungle_eval
from jungle_agents.specs import AGENT_FILE
from jungle_env.support.commands import printable
from jungle_env.support.files import write_atomically
from jungle_train.runs.run import Run, seed_for

FORMAT = 1
_BOTS = ("random", "greedy", "heuristic")


def show_final_scores(run: Run, more_opponents: Iterable[str] = ()) -> None:
    settings, agent = run.settings, run.folder / AGENT_FILE
    seed = seed_for(settings, "final scores")
    headings = ("players", "score", "95% interval", "games")
    table = Table("against", *(Column(heading, justify="right") for heading in headings))
    rows = []
    with Console(stderr=True).status("scoring the new agent"):
        for game in run.games:
            for opponent in dict.fromkeys((*_BOTS, *more_opponents)):
                result = jungle_eval.score(
                    agent, opponent, settings.final_games, game.players, game.layout, seed
                )
                rows.append({"opponent": opponent, "players": game.players, **asdict(result)})
                table.add_row(
                    Text(printable(opponent)),
                    str(game.players),
                    f"{result.score:.1%}",
                    f"{result.low:.1%} to {result.high:.1%}",
                    f"{result.games:,}",
                )
    document = {"format": FORMAT, "seed": seed, "scores": rows}
    write_atomically(run.folder / "scores.json", json.dumps(document, indent=2) + "\n")
    Console().print(table)
    print(f"The agent is {agent}")
