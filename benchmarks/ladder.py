"""The ladder of built-in agents, on a seed that no training or tuning has used."""

import time

import tyro

import jungle_eval

SEED = 20_000


def main(
    matches: tyro.conf.Positional[tuple[str, ...]], games: int = 20_000, players: int = 2
) -> None:
    """Each match is AGENT/OPPONENT: one seat among copies of the opponent."""
    for match in matches:
        agent, opponent = match.split("/")
        start = time.process_time()
        result = jungle_eval.score(agent, opponent, games, players, seed=SEED)
        print(
            f"| `{agent}` | `{opponent}` | {players} | {result.score:.1%} "
            f"| {result.low:.1%} to {result.high:.1%} | {result.games:,} |"
            f"  ({time.process_time() - start:.0f} s)",
            flush=True,
        )


if __name__ == "__main__":
    tyro.cli(main)
