"""How far agents are from perfect play, on a seed that no training or tuning has used."""

import tyro

import jungle_eval

SEED = 20_000


def main(
    agents: tyro.conf.Positional[tuple[str, ...]], games: int = 4000, layout: str = "mini"
) -> None:
    """Each agent meets `perfect`, which also judges its decisions."""
    for agent in agents:
        wins = jungle_eval.score(agent, "perfect", games, layout=layout, seed=SEED)
        cost = jungle_eval.mistakes(agent, "perfect", games, 2, layout, SEED, judge="perfect")
        print(
            f"| `{agent}` | {wins.score:.1%} | {wins.low:.1%} to {wins.high:.1%} "
            f"| {cost.lost:.2%} | {cost.low:.2%} to {cost.high:.2%} | {wins.games:,} |",
            flush=True,
        )


if __name__ == "__main__":
    tyro.cli(main)
