"""A seed or a copy gives the same games, whatever else goes on in the program."""

import copy
import os
import pickle
import random
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch

import jungle_agents
import jungle_env
import jungle_eval
from env_play import pick

GAMES_OF_A_SEED = """
import hashlib, random, sys
import gymnasium, numpy as np
import jungle_agents, jungle_env

random.seed(sys.argv[1]), np.random.seed(int(sys.argv[1]))
digest = hashlib.sha256()
opponents = jungle_agents.built_in_names(jungle_env.Game())
env = gymnasium.make("Junglefeest-v0", players=3, opponents=opponents)
for seed in (5, None, None):
    observation, info = env.reset(seed=seed)
    while info["action_mask"].any():
        random.random(), np.random.random()
        observation, *_, info = env.step(info["action_mask"].argmax())
        digest.update(observation.tobytes() + env.unwrapped.position.to_json().encode())
batch = jungle_env.BatchEnv(8, layout="patterns", seed=5)
batch.reset()
for _ in range(200):
    digest.update(batch.step(batch.random_actions()).observation.tobytes())
print(digest.hexdigest())
"""
COPIERS = [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


def test_a_seed_gives_the_same_games_in_any_process():
    def games(number):
        command = [sys.executable, "-c", GAMES_OF_A_SEED, number]
        return subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": number})

    first = games("1")
    assert len(first.strip()) == 64
    assert games("2") == first


def test_no_agent_environment_or_tournament_touches_a_global_generator():
    def generators():
        return pickle.dumps(
            (random.getstate(), np.random.get_state(), torch.get_rng_state().tolist())
        )

    before = generators()
    names = [*jungle_agents.built_in_names(jungle_env.Game()), "ppo,sample=true"]
    for name in names:
        env = gymnasium.make("Junglefeest-v0", opponents=name, seat=1)
        env.step(env.reset()[1]["action_mask"].argmax())
    jungle_eval.tournament(names, games=2)
    jungle_env.env().reset()
    jungle_env.BatchEnv(4, seed=None).reset()
    assert generators() == before


def rest_of_game(env):
    seen = []
    for agent in env.agent_iter(60):
        observation, *outcome = env.last()
        seen.append((agent, observation["observation"].tobytes(), outcome))
        env.step(None if outcome[1] or outcome[2] else observation["action_mask"].argmax())
    return seen


@pytest.mark.parametrize("copier", COPIERS)
def test_an_env_copied_at_any_decision_goes_on_like_the_original(copier):
    phases = ("reroll", "color", "joker", "cross", "fountain", "bonus")
    wanted = {(phase, False) for phase in phases} | {("cross", True), ("bonus", True)}
    rng, situations = np.random.default_rng(0), set()
    for seed in range(1000):
        env = jungle_env.env(players=3, layout="patterns", reward={"margin": 1, "win": 2})
        env.reset(seed=seed)
        while not env.position.is_terminal:
            situation = env.position.phase, bool(env.position.waiting_bonuses)
            if situation not in situations:
                situations.add(situation)
                assert rest_of_game(copier(env)) == rest_of_game(env)
                break
            env.step(pick(rng, env.last()[0]["action_mask"]))
        if situations >= wanted:
            break
    assert situations >= wanted


@pytest.mark.parametrize("copier", COPIERS)
def test_a_state_copied_at_any_step_is_equal_to_the_original(copier):
    rng, state, phases = np.random.default_rng(1), jungle_env.Game(3).new_state(), set()
    while not state.is_terminal:
        twin, action = copier(state), rng.choice(state.legal_actions())
        phases.add(state.phase)
        state.apply(action)
        twin.apply(action)
        assert twin == state
        assert twin.observation(0).tobytes() == state.observation(0).tobytes()
    assert phases >= {"roll", "joker", "cross", "fountain_roll", "fountain", "bonus"}


def test_searching_on_copies_leaves_the_dice_of_the_real_game_alone():
    searched, untouched = jungle_env.env(), jungle_env.env()
    searched.reset(seed=3)
    untouched.reset(seed=3)
    rng, agent = np.random.default_rng(0), jungle_agents.load("mcts", searched.game)
    while not searched.position.is_terminal:
        clone = searched.position.clone()
        for _ in range(20):
            if not clone.is_terminal:
                clone.apply(rng.choice(clone.legal_actions()))
        action = agent.act(searched.position)
        copy.deepcopy(searched).step(action)
        searched.step(action)
        untouched.step(action)
        assert searched.position == untouched.position


def test_every_player_sees_the_truth_at_every_step_and_after_the_end():
    env, rng = jungle_env.env(players=4), np.random.default_rng(0)
    env.reset(seed=0)
    names = np.array(env.game.observation_names)

    def check_all_views():
        position = env.position
        for seat, agent in enumerate(env.possible_agents):
            view = env.observe(agent)
            on = set(names[view["observation"] > 0])
            own_cells = {name[len("sheet:0:") :] for name in on if name.startswith("sheet:0:")}
            assert own_cells == set(position.sheet(seat))
            assert (
                ("turn:0" in on) == view["action_mask"].any() == (position.current_player == seat)
            )

    for _ in env.agent_iter():
        check_all_views()
        observation, _, terminated, *_ = env.last()
        env.step(None if terminated else pick(rng, observation["action_mask"]))
    check_all_views()
