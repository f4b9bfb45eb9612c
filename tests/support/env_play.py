"""Seeded random play in the environments, and layouts that force their corner cases."""

import numpy as np

from generated_layouts import shipped_layout
from jungle_env.layouts.loading import layout_from_dict


def pick(rng, mask):
    return int(rng.choice(np.flatnonzero(mask)))


def play_out(env, seed=0):
    """Play an AEC game to its end. Returns the sum of what each agent saw through `last()`."""
    rng, seen = np.random.default_rng(seed), dict.fromkeys(env.possible_agents, 0.0)
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        seen[agent] += reward
        env.step(None if terminated or truncated else pick(rng, observation["action_mask"]))
    return list(seen.values())


def coconut_layout(last_die):
    """Four dice always make one coconut, so a turn is forced unless the last die offers more."""
    document = shipped_layout("standard")
    fixed = ["coconut:left", "coconut:right", "butterfly:red", "butterfly:red"]
    document["dice"] = [[face] * 6 for face in fixed] + [last_die]
    document["pink"]["coconuts"] = ["star"] * 8
    return layout_from_dict(document, "coconut layout")


EARLY_STARS = coconut_layout(["butterfly:red"] * 4 + ["banana", "elephant"])
NO_CHOICES = coconut_layout(["butterfly:red"] * 6)
