"""Each side of the speed comparison, as a function that plays a while and counts its decisions.

Every side makes an observation and a mask for each decision. Chance steps and forced moves take
time, but do not count.
"""

import multiprocessing
import random
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import cycle
from typing import Any

import gymnasium
import numpy as np

import jungle_env
from jungle_env.stepping.agents import SeatedAgent

Play = Callable[[], int]

_STEPS_A_REQUEST = 50


def aec_loop(env: Any) -> Play:
    """The usual PettingZoo loop, the same for every environment."""
    choose = random.Random(0).choice
    env.reset(seed=0)

    def play() -> int:
        decisions = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            legal = observation["action_mask"].nonzero()[0].tolist()
            decisions += len(legal) > 1
            env.step(choose(legal))
        return decisions

    return play


def connect_four() -> Play:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        from pettingzoo.classic import connect_four_v3

        return aec_loop(connect_four_v3.env())


def aec() -> Play:
    return aec_loop(jungle_env.env())


def state() -> Play:
    game, choose = jungle_env.Game(), random.Random(0).choice

    def play() -> int:
        decisions, state = 0, game.new_state()
        while not state.is_terminal:
            legal = state.legal_actions()
            if len(legal) > 1 and not state.is_chance:
                state.observation()
                decisions += 1
            state.apply(choose(legal))
        return decisions

    return play


def open_spiel_backgammon() -> Play:
    import pyspiel

    game, generator = pyspiel.load_game("backgammon"), random.Random(0)

    def play() -> int:
        decisions, state = 0, game.new_initial_state()
        while not state.is_terminal():
            # Drawing the dice uniformly, not by their odds, only flatters the peer.
            legal = state.legal_actions()
            if len(legal) > 1 and not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            state.apply_action(generator.choice(legal))
        return decisions

    return play


def batch(size: int, threads: int = 1, layouts: int | None = None) -> Play:
    layout = f"standard@0:{layouts}" if layouts else "standard"
    env = jungle_env.BatchEnv(size, threads=threads, layout=layout)
    for _ in range(10 if layouts else 1):  # Build the layouts that a family keeps.
        env.reset()
    for _ in range(60):  # Spread the games over all their stages.
        env.step(env.random_actions())

    def play() -> int:
        env.step(env.random_actions())
        return size

    return play


def two_processes(size: int) -> Play:
    """Two batches that share nothing: the most that this machine's second core can give."""
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("spawn")
    context.Process(target=_play_on_request, args=(theirs, size), daemon=True).start()
    step = batch(size)

    def play() -> int:
        ours.send("go")
        decisions = sum(step() for _ in range(_STEPS_A_REQUEST))
        return decisions + ours.recv()

    return play


def _play_on_request(pipe: Any, size: int) -> None:
    step = batch(size)
    with suppress(EOFError):
        while pipe.recv():
            pipe.send(sum(step() for _ in range(_STEPS_A_REQUEST)))


def bot(name: str, size: int) -> Play:
    """A bot that plays itself. It reads the position, but observations are made all the same."""
    env = jungle_env.BatchEnv(size)
    slots, agent = env._slots, SeatedAgent(name, env.game, seed=0)  # noqa: SLF001 (the whole env is timed)
    slots.seed_agents(0)
    env.reset()

    def play() -> int:
        env.step(agent.act_in(slots, slots.all))
        return size

    for _ in range(100):
        play()
    return play


def vector(opponent: str, size: int, threads: int = 1) -> Play:
    """The Gymnasium vector env, with int8 observations. Only the learner's decisions count."""
    options: dict[str, Any] = {"autoreset_mode": "SameStep", "dtype": "int8"}
    envs = gymnasium.make_vec(
        "Junglefeest-v0", size, opponents=opponent, threads=threads, **options
    )
    info, generator = envs.reset(seed=0)[1], np.random.default_rng(0)
    preferences = cycle(generator.integers(1, 128, (61, *info["action_mask"].shape), np.int8))

    def play() -> int:
        info.update(envs.step((info["action_mask"] * next(preferences)).argmax(1))[-1])
        return size

    for _ in range(20):
        play()
    return play


def pgx_game(name: str, size: int) -> Play:
    import jax
    import jax.numpy as jnp
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    @partial(jax.jit, donate_argnums=0)
    def advance(state: Any, key: Any) -> tuple[Any, Any, Any]:
        key, for_action, for_step = jax.random.split(key, 3)
        # One draw a game is much cheaper than a categorical over all its actions.
        totals = state.legal_action_mask.cumsum(1)
        rank = (jax.random.uniform(for_action, (size,)) * totals[:, -1]).astype(jnp.int32)
        actions = (totals > rank[:, None]).argmax(1)
        decisions = (totals[:, -1] > 1).sum()
        return step(state, actions, jax.random.split(for_step, size)), key, decisions

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, size))

    def play() -> int:
        nonlocal state, key
        state, key, decisions = advance(state, key)
        jax.block_until_ready(state.observation)
        return int(np.asarray(decisions))

    for _ in range(30):
        play()
    return play
