"""The sequential test's command line."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import tyro

from jungle_cli.errors import BAD_INPUT, plain_errors, say

EXIT_STATUS = {"better": 0, "not better": 1, "undecided": 3}


@dataclass(frozen=True)
class Options:
    """Play until a sequential test can tell whether AGENT is better than OPPONENT.

    Exit status: 0 better, 1 not better, 3 undecided at --max-games, 2 error, 130 interrupted.
    """

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT")]
    """The new agent, named as in a tournament."""
    opponent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="OPPONENT")] = "greedy"
    """The agent to beat."""
    gain: float = 0.02
    """The effect size to detect: how far the score (win rate) is above the threshold."""
    threshold: float = 0.5
    """The score to exceed. 0.48 asks whether the agent is at most 2 points worse."""
    alpha: float = 0.05
    """The false-positive rate: the highest probability of 'better' at or below the threshold."""
    beta: float = 0.05
    """The false-negative rate: the highest probability of 'not better' at threshold plus gain."""
    max_games: int = 100_000
    """Give up after this many games, rounded up so that every seating plays the same dice."""
    players: int = 2
    """The number of players. The two agents fill the seats in every possible way."""
    layout: str = "standard"
    """A shipped layout, the path of a layout file, or a family such as standard@0:200."""
    seed: int = 0
    """Seeds the dice and the agents' own random numbers."""
    on_illegal: Literal["raise", "forfeit"] = "raise"
    """Whether an illegal move stops the test with an error, or loses the agent that game."""
    concurrency: int = 1
    """With a language model, how many games to play at once in one process, up to 1000."""


def main(arguments: Sequence[str] | None = None) -> None:
    options = tyro.cli(Options, args=arguments)
    try:
        with plain_errors():
            status = _run(options)
    except Exception:
        traceback.print_exc()
        status = BAD_INPUT  # Python's own status would be 1, which is a verdict.
    raise SystemExit(status)


def _run(options: Options) -> int:
    from rich.console import Console

    from jungle_eval.reports.remarks import fact_remarks, taught_remarks
    from jungle_eval.runner.entrants import labelled
    from jungle_eval.tournaments.compare import compare

    with Console(stderr=True).status("Playing") as spinner:
        found = compare(
            **vars(options), progress=lambda games, _: spinner.update(f"{games:,} games")
        )
    agent, opponent = (labelled(one).label for one in (options.agent, options.opponent))
    claims = {
        "better": f"{agent} scores above {options.threshold:.1%} against {opponent}",
        "not better": f"{agent} scores below {options.threshold + options.gain:.1%} "
        f"against {opponent}",
        "undecided": f"these games cannot settle {agent} against {opponent}; raise --max-games",
    }
    forfeits = (
        f" (games forfeited by illegal moves: {found.forfeits:,} by {agent}, "
        f"{found.opponent_forfeits:,} by {opponent})"
    )
    say(f"{found.verdict}: {claims[found.verdict]}" + forfeits * (options.on_illegal != "raise"))
    say(
        f"score {found.score:.1%} (95% interval {found.low:.1%} to {found.high:.1%}) "
        f"in {found.games:,} games; alpha {options.alpha:g}, beta {options.beta:g}, "
        f"{options.players} players, layout {options.layout}, seed {options.seed}"
    )
    if found and found.low <= options.threshold:
        say("Go by the verdict: the interval is two-sided and allows for any stop, so it is wider.")
    for name, version in (agent, found.prompt_version), (opponent, found.opponent_prompt_version):
        if version is not None:
            say(f"{name} has prompt version {version}")
    facts = fact_remarks(agent, found.facts) + fact_remarks(opponent, found.opponent_facts)
    for remark in facts + taught_remarks(found.taught_by):
        say(remark)
    return EXIT_STATUS[found.verdict]
