"""A seed gives the same games in every release. Never edit the values in `tests/data/pins/`.

Released code wrote them. The games were the same on a processor with and without fused
multiply-add, and a network's best value in them leads the next by at least 1e-6.
"""

import hashlib
import json
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import jungle_agents
import jungle_env
import jungle_eval
import jungle_train
from jungle_env import Game

PINS = Path(__file__).parents[1] / "data" / "pins"
MIXED_REWARD = {"win": 1, "margin": 0.5, "stars": 0.25}
OUTSIDE_BOTS = """
import random

class Plain:
    def __init__(self, game, seed):
        self.random = random.Random(seed)

    def act(self, state):
        return self.random.choice(state.legal_actions())

class Remembering(Plain):
    def reset(self, seed):
        self.random = random.Random(seed)

class Batched(Plain):
    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)
"""
BOTS = {}
exec(OUTSIDE_BOTS, BOTS)


def digest(values):
    text = json.dumps(values, default=lambda array: array.tolist())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def pick(mask, turn):
    legal = np.flatnonzero(mask)
    return int(legal[turn * 7 % len(legal)]) if len(legal) else 0


def self_play(name, players):
    game = Game(players)
    agents = [jungle_agents.load(name, game, seat) for seat in range(players)]
    env, moves = jungle_env.env(players=players), []
    env.reset(seed=players)
    while not env.position.is_terminal:
        action = agents[env.position.current_player].act(env.position)
        moves.append(game.action_names[action])
        env.step(action)
    return {"moves": " ".join(moves), "stars": env.position.stars}


def rest_of_aec_game(env):
    seen = []
    for turn, agent in enumerate(env.agent_iter()):
        view, reward, terminated, truncated, _ = env.last()
        seen.append((agent, view, reward, terminated, truncated))
        env.step(None if terminated or truncated else pick(view["action_mask"], turn))
    return seen


def aec_games(options=None, **settings):
    env, seen = jungle_env.env(reward=MIXED_REWARD, **settings), []
    for seed in (3, None, None):
        env.reset(seed=seed, options=options)
        seen += rest_of_aec_game(env)
    return digest(seen)


def gymnasium_games(env):
    seen = []
    for seed in (3, None, None, 4):
        observation, info = env.reset(seed=seed)
        seen.append((observation.astype(int), info))
        while info["action_mask"].any() and not any(seen[-1][2:4]):
            observation, *step, info = env.step(pick(info["action_mask"], len(seen)))
            seen.append((observation.astype(int), *step, info))
    return digest(seen)


def vector_games(**settings):
    envs = gymnasium.make_vec("Junglefeest-v0", 6, reward=MIXED_REWARD, dtype="int8", **settings)
    seen = []
    for seed in (3, 4):
        _, info = envs.reset(seed=seed)
        for turn in range(80):
            *step, info = envs.step(np.array([pick(mask, turn) for mask in info["action_mask"]]))
            seen.append((step, info))
    return digest(seen)


def sb3_games():
    opponents = ["greedy", "random", BOTS["Remembering"]]
    envs = jungle_train.VersusVecEnv(
        7, opponents, [2, 3, 4], reward=MIXED_REWARD, seed=3, dtype="int8"
    )
    seen = [envs.reset()]
    for turn in range(80):
        *step, infos = envs.step(np.array([pick(mask, turn) for mask in envs.action_masks()]))
        seen.append((step, [info.get("terminal_observation") for info in infos]))
    return digest(seen)


def rest_of_batch(batch):
    return digest([vars(batch.step(batch.random_actions())) for _ in range(150)])


def started_batch(**settings):
    batch = jungle_env.BatchEnv(9, seed=3, reward=MIXED_REWARD, **settings)
    batch.reset()
    return batch


def tournament_games(folder, players, workers=None):
    (folder / "bots.py").write_text(OUTSIDE_BOTS)
    outside = [f"{name}={folder}/bots.py:{name}" for name in ("Plain", "Remembering", "Batched")]
    agents = ["greedy", *outside][: 6 - players]
    out = folder / f"{players}-{workers}"
    results = jungle_eval.tournament(
        agents, 12, players, seed=3, out=out, records=True, workers=workers
    )
    games = [record.to_json() for record in jungle_env.read_records(out / "records.jsonl")]
    scores = [(pair.a, pair.b, pair.games, round(pair.score, 9)) for pair in results.pairs]
    return digest([sorted(games), scores])


MIX = ["greedy", "random", *(BOTS[name] for name in ("Plain", "Remembering", "Batched"))]
GAMES = {
    **{
        f"{name} with {players} players": lambda name=name, players=players: self_play(
            name, players
        )
        for name in ("heuristic", "mcts", "ppo", "expert")
        for players in (2, 3)
    },
    "aec": aec_games,
    "aec on patterns": lambda: aec_games(players=4, layout="patterns"),
    "aec cut short": lambda: aec_games(players=3, max_rounds=4),
    "aec with forced rolls": lambda: aec_games({"rolls": [5, 4, 3, 2, 1, 0, 5]}),
    "aec with narration": lambda: aec_games(render_mode="ansi"),
    "gymnasium": lambda: gymnasium_games(gymnasium.make("Junglefeest-v0")),
    "gymnasium with a mix": lambda: gymnasium_games(
        gymnasium.make("Junglefeest-v0", opponents=MIX, players=4, reward=MIXED_REWARD)
    ),
    "vector": vector_games,
    "vector with a mix": lambda: vector_games(opponents=MIX, players=3),
    "vector with same-step reset": lambda: vector_games(
        opponents="heuristic", seat=1, max_rounds=6, autoreset_mode="SameStep"
    ),
    "stable-baselines3": sb3_games,
    "batch": lambda: rest_of_batch(started_batch()),
    "batch on threads": lambda: rest_of_batch(
        started_batch(players=3, layout="patterns", threads=2, max_rounds=9)
    ),
    "ppo-v2": lambda: digest(self_play("ppo-v2", 2)),
    "ppo-general": lambda: digest(self_play("ppo-general", 3)),
    "batch on mini": lambda: rest_of_batch(started_batch(layout="mini")),
    "batch in a family": lambda: rest_of_batch(started_batch(layout="standard@0:9")),
    "vector in a family": lambda: vector_games(layout="standard@0:9", opponents="heuristic"),
    "gymnasium in a family": lambda: gymnasium_games(
        gymnasium.make("Junglefeest-v0", layout="standard@0:9")
    ),
}


def pinned(part):
    return json.loads((PINS / "pins.json").read_text("utf-8"))[part]


@pytest.mark.parametrize("case", GAMES)
def test_a_seed_keeps_its_games(case):
    assert json.loads(json.dumps(GAMES[case]())) == pinned("games")[case]


@pytest.mark.parametrize(("players", "workers"), [(2, None), (2, 2), (3, None), (4, None)])
def test_a_tournament_with_outside_bots_keeps_its_games(tmp_path, players, workers):
    assert tournament_games(tmp_path, players, workers) == pinned("tournaments")[str(players)]


def test_a_pickled_batch_plays_the_same_games():
    assert rest_of_batch(pickle.loads(pickle.dumps(started_batch()))) == pinned("games")["batch"]


def test_a_released_env_spec_makes_the_same_environments():
    spec = EnvSpec.from_json((PINS / "env_spec.json").read_text("utf-8"))
    assert gymnasium_games(gymnasium.make(spec)) == pinned("games")["gymnasium"]
    assert gymnasium.make_vec(spec, 2).reset(seed=0)[0].shape[0] == 2
