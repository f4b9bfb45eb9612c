"""Agents whose strength depends on the layout."""

import numpy as np

import jungle_agents
from jungle_env import Game


class Specialist:
    """Plays well where `knows(observations)` holds, and elsewhere passes whenever it may."""

    def __init__(self, knows, players=2):
        self.knows, self.game = knows, Game(players)
        self.strong = jungle_agents.load("ppo", self.game)
        self.order = np.ones(len(self.game.action_names))
        self.order[self.game.action_id("pass")] = 3
        self.order[self.game.action_id("joker:leave")] = 2

    def act(self, state):
        raise AssertionError("it plays in batches")

    def act_batch(self, observations, masks):
        plain = observations[:, : len(self.game.observation_names)]
        good, bad = self.strong.act_batch(plain, masks), (masks * self.order).argmax(axis=1)
        return np.where(self.knows(observations), good, bad)


def knowing(family, players=2):
    """A specialist that has learned exactly these layouts by heart."""
    game, plain = Game(players, family), len(Game(players).observation_names)
    known = np.array([game.on(layout).new_state().observation()[plain:] for layout in family])
    # Every layout sets equally many entries, so only its own match them all.
    entries, known = known[0].sum(), known.T.astype(np.float32)
    return Specialist(lambda rows: (rows[:, plain:] @ known == entries).any(axis=1), players)
