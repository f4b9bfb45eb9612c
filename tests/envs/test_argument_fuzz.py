"""Whatever Python passes in is used or refused. `make test-bounds` makes a stray access raise."""

from contextlib import suppress

import gymnasium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import jungle_env
from jungle_env import BatchEnv, Game, JungleError, State

GAME = Game()
ENVS = 3
QUICK = settings(max_examples=150, derandomize=True, deadline=None)

scalars = st.one_of(
    st.integers(-3, 70),
    st.sampled_from([2**31, 2**63 - 1, 2**63, -(2**63), 2**64, 10**30]),
    st.floats(),
    st.none(),
    st.booleans(),
    st.text(max_size=4),
    arrays.scalar_dtypes().flatmap(arrays.from_dtype),
)
shapes = st.sampled_from([(), (0,), (1,), (ENVS,), (ENVS,), (ENVS, 1), (ENVS + 1,)])
anything = st.one_of(
    scalars,
    st.lists(scalars, max_size=ENVS + 1),
    arrays.arrays(arrays.scalar_dtypes(), shapes),
    arrays.arrays(arrays.integer_dtypes(), 2 * ENVS, elements=st.integers(-1, 4)).map(
        lambda array: array[::-2]
    ),
)


def check_playable(state):
    assert state.game.state_from_json(state.to_json()) == state


@QUICK
@given(anything)
def test_a_state_takes_any_action_or_player(value):
    state = GAME.position(table=["joker"] * 5)
    for call in (state.observation, state.sheet, state.apply, lambda junk: State(GAME, junk)):
        with suppress(JungleError):
            call(value)
    check_playable(state)


@QUICK
@given(anything)
def test_the_aec_env_takes_any_action_seed_or_option(value):
    env = jungle_env.env()
    env.reset(seed=0)
    with suppress(JungleError):
        env.step(value)
    for arguments in ({"seed": value}, *({"options": {k: value}} for k in ("rolls", "position"))):
        with suppress(JungleError):
            env.reset(**arguments)
    check_playable(env.position)


@QUICK
@given(anything, st.sampled_from(["raise", "forfeit"]))
@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_batches_take_any_actions(value, on_illegal):
    batch = BatchEnv(ENVS, on_illegal=on_illegal)
    vector = gymnasium.make_vec("Junglefeest-v0", ENVS, opponents="random", on_illegal=on_illegal)
    for env in (batch, vector):
        env.reset(seed=0)
        with suppress(JungleError):
            env.step(value)
    with suppress(JungleError):
        batch.position(value)
    for slot in range(ENVS):
        check_playable(batch.position(slot))


def test_reshaping_a_reused_buffer_does_not_reach_the_next_step():
    batch = BatchEnv(4, reuse_buffers=True)
    batch.reset()
    batch.step(batch.random_actions()).rewards.resize((8, 1))
    assert batch.step(batch.random_actions()).rewards.shape == (4, 2)
