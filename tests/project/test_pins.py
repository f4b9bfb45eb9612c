"""What the first release did, which every later one must do too. Never edit this file or its data.

Running this file wrote `tests/data/pins/` with the released code. The games were the same on a
processor with and without fused multiply-add, and a network's best value in them leads the next
by at least 1e-6.
"""

import hashlib
import importlib
import inspect
import json
import pickle
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import jungle_agents
import jungle_env
import jungle_eval
import jungle_train
from jungle_env import Game, Record

PINS = Path(__file__).parents[1] / "data" / "pins"
MIXED_REWARD = {"win": 1, "margin": 0.5, "stars": 0.25}
MODULES = (
    *("jungle_env", "jungle_env.drawing", "jungle_env.openspiel", "jungle_env.rendering"),
    *("jungle_agents", "jungle_eval", "jungle_train", "jungle_train.integrations"),
)
COMMANDS = (
    *("tournament", "compare", "ppo", "value", "play", "records check", "records arrays"),
    *("layout check", "layout show", "layout new", "layout balance"),
)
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
}


def mid_game(**settings):
    env = jungle_env.env(players=3, layout="patterns", reward=MIXED_REWARD, **settings)
    env.reset(seed=3)
    for turn in range(25):
        env.step(pick(env.last()[0]["action_mask"], turn))
    return env


def short_record():
    return Record(Game(), [0, 1, 2, 3, 4, "color:purple"], ["one", "other"])


def choices_of(agent):
    env, chosen = jungle_env.env(), []
    env.reset(seed=3)
    for _ in range(12):
        chosen.append(agent.act(env.position))
        env.step(chosen[-1])
    return chosen


# What to pickle, and what to ask of it afterwards.
PICKLED = {
    "layout": (lambda: jungle_env.load_layout("patterns"), lambda layout: layout.to_dict()),
    "game": (lambda: Game(3, "patterns"), lambda game: game.new_state().to_json()),
    "state": (lambda: mid_game().position, lambda state: state.to_json()),
    "record": (short_record, lambda record: record.to_json()),
    "aec": (mid_game, rest_of_aec_game),
    "narrated-aec": (
        lambda: mid_game(render_mode="ansi"),
        lambda env: (env.render().split("\n\n")[0], rest_of_aec_game(env), env.render()[:30]),
    ),
    "batch": (started_batch, rest_of_batch),
    "heuristic": (lambda: jungle_agents.load("heuristic", Game(), 1), choices_of),
    "results": (
        lambda: jungle_eval.tournament({"a": ["random"] * 2, "b": "greedy"}, games=4),
        lambda results: (
            [(agent.label, agent.score, agent.margin.stars) for agent in results.agents],
            [(row.opponent, row.score) for method in results.methods for row in method.against],
        ),
    ),
    "comparison": (
        lambda: jungle_eval.compare("greedy", "random"),
        lambda found: (found.verdict, found.games, found.score),
    ),
}


def public_names(module):
    """Each name, each member of a class, and each parameter with its place."""
    for name in module.__all__:
        thing = getattr(module, name)
        members = {name: thing}
        if inspect.isclass(thing):
            own = [base for base in thing.__mro__ if base.__module__.startswith("jungle_")]
            names = {member for base in own for member in vars(base) if member[0] != "_"}
            members |= {f"{name}.{member}": getattr(thing, member) for member in sorted(names)}
        if is_dataclass(thing):
            yield from (f"{name}.{field.name}" for field in fields(thing))
        for path, member in members.items():
            yield path
            is_called = inspect.isfunction(member) or inspect.isclass(member)
            if is_called and name == path.split(".")[0] and "." not in module.__name__:
                yield from parameters(path, member)


def parameters(path, function):
    if path in ("State", "Agent") or path.endswith("Error"):
        return
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "*" if parameter.kind == parameter.KEYWORD_ONLY else place
        yield f"{path}({where}: {parameter.name})"


def flags(command):
    first, *rest = command.split()
    program = Path(sys.executable).with_name(f"jungle-{first}")
    text = subprocess.check_output([program, *rest, "--help"], text=True, encoding="utf-8")
    return sorted(set(re.findall(r"(?m)^\W?\s*(?:-\w, )?(--[a-z][a-z0-9-]*)", text)))


def pinned(part):
    return json.loads((PINS / "pins.json").read_text("utf-8"))[part]


@pytest.mark.parametrize("case", GAMES)
def test_a_seed_keeps_its_games(case):
    assert json.loads(json.dumps(GAMES[case]())) == pinned("games")[case]


@pytest.mark.parametrize(("players", "workers"), [(2, None), (2, 2), (3, None), (4, None)])
def test_a_tournament_with_outside_bots_keeps_its_games(tmp_path, players, workers):
    assert tournament_games(tmp_path, players, workers) == pinned("tournaments")[str(players)]


@pytest.mark.parametrize("name", PICKLED)
def test_a_released_pickle_opens_and_goes_on_as_it_did(name):
    thing = pickle.loads((PINS / f"{name}.pickle").read_bytes())
    assert digest(PICKLED[name][1](thing)) == pinned("pickles")[name]


def test_a_released_env_spec_makes_the_same_environments():
    spec = EnvSpec.from_json((PINS / "env_spec.json").read_text("utf-8"))
    assert gymnasium_games(gymnasium.make(spec)) == pinned("games")["gymnasium"]
    assert gymnasium.make_vec(spec, 2).reset(seed=0)[0].shape[0] == 2


@pytest.mark.parametrize("module", MODULES)
def test_every_released_name_and_parameter_is_still_there(module):
    assert set(pinned("names")[module]) <= set(public_names(importlib.import_module(module)))


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("rllib", ["connect", "self_play_config"]),
        ("tianshou", ["move_decisions"]),
        ("torchrl", ["decisions", "make_env"]),
    ],
)
def test_the_glue_for_other_libraries_keeps_its_names(module, names):
    # Read and not imported, because those libraries are not installed beside each other.
    source = Path(importlib.util.find_spec(f"jungle_train.integrations.{module}").origin)
    assert set(names) <= set(re.findall(r"(?m)^def (\w+)", source.read_text("utf-8")))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_keeps_its_flags(command):
    assert set(pinned("flags")[command]) <= set(flags(command))


if __name__ == "__main__":
    import tempfile

    answers = {}
    for name, (make, ask) in PICKLED.items():
        with (PINS / f"{name}.pickle").open("xb") as file:
            pickle.dump(thing := make(), file)
        answers[name] = digest(ask(thing))
    (PINS / "env_spec.json").write_text(gymnasium.make("Junglefeest-v0").spec.to_json() + "\n")
    with tempfile.TemporaryDirectory() as scratch:
        pins = {
            "games": {case: play() for case, play in GAMES.items()},
            "tournaments": {count: tournament_games(Path(scratch), count) for count in (2, 3, 4)},
            "pickles": answers,
            "names": {name: list(public_names(importlib.import_module(name))) for name in MODULES},
            "flags": {command: flags(command) for command in COMMANDS},
        }
    (PINS / "pins.json").write_text(json.dumps(pins, indent=1) + "\n")
