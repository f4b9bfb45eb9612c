"""Whether the expert's win chances come true when it plays itself."""

import numpy as np
import tyro

import jungle_agents
from jungle_env import Game
from jungle_env.stepping.agents import SeatedAgent
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.settings import Settings

SEED = 30_000
# One decision in this many is noted, so that few come from the same game.
SAMPLING = 25


def main(games: int = 20_000, players: int = 2, agent: str = "expert") -> None:
    game = Game(players)
    slots, expert = BatchStepper(game, games, Settings()), SeatedAgent(agent, game, 0)
    slots.seed(SEED)
    slots.seed_agents(SEED)
    slots.start_next(slots.all)
    slots.find_movers(slots.all)
    generator, noted = np.random.default_rng(SEED), []
    while len(playing := np.flatnonzero(slots.movers >= 0)):
        actions = expert.act_in(slots, playing)
        for index in np.flatnonzero(generator.integers(SAMPLING, size=len(playing)) == 0):
            state = slots.position(playing[index])
            chance = jungle_agents.win_chances(state, expert.agent)[actions[index]]
            noted.append((playing[index], state.current_player, chance))
        slots.play(playing, actions)

    slot, seat, chance = map(np.array, zip(*noted, strict=True))
    outcome = slots.win_shares()[slot, seat]
    print("| estimate | decisions | mean estimate | mean result | 95% interval |")
    print("|---|--:|--:|--:|--:|")
    for decile in range(10):
        inside = np.minimum(chance * 10, 9).astype(int) == decile
        mean = outcome[inside].mean()
        # Decisions from one game share its result, so their errors are added up first.
        by_game = np.bincount(slot[inside], outcome[inside] - mean)
        half = 1.96 * np.linalg.norm(by_game) / inside.sum()
        print(
            f"| {decile * 10} to {decile * 10 + 10}% | {inside.sum():,} "
            f"| {chance[inside].mean():.1%} | {mean:.1%} | ± {half:.1%} |"
        )


if __name__ == "__main__":
    tyro.cli(main)
