"""The JAX env plays the games that `State` plays, with Pgx's conventions."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import jungle_eval
from jungle_env import JungleError
from splitmix import word

jax = pytest.importorskip("jax", reason="needs the jax extra")
make = pytest.importorskip("jungle_env.jax").make

MINI = make(layout="mini")
INIT, STEP = jax.jit(MINI.init), jax.jit(MINI.step)


def fields(state):
    return [np.asarray(leaf).tolist() for leaf in jax.tree.leaves(state)]


def pick(states, *index):
    return jax.tree.map(lambda leaf: leaf[index], states)


def random_games(env, shape, steps):
    """The states, actions and dice keys of games under `jit`, two `vmap`s and a `scan`."""

    def play(keys, noise):
        def move(state, inputs):
            key, liking = inputs
            action = (liking * state.legal_action_mask).argmax()
            return env.step(state, action, key), (state, action)

        states, actions = jax.lax.scan(move, env.init(keys[0]), (keys[1:], noise))[1]
        return states, actions, jax.vmap(lambda key: jax.random.bits(key, (2,), "uint32"))(keys)

    generator = np.random.default_rng(0)
    keys = generator.integers(2**32, size=(*shape, steps + 1, 2), dtype=np.uint32)
    noise = 1 + generator.random((*shape, steps, env.num_actions), np.float32)
    return jax.device_get(jax.jit(jax.vmap(jax.vmap(play)))(keys, noise))


def run_to_decision(state, dice_key, max_rounds):
    """With the dice that the manual gives for this key."""
    while not state.is_terminal and state.round <= max_rounds:
        if state.is_chance:
            rerolled = state.observation()[state.game.observation_names.index("rerolled:round")]
            roll = int(rerolled) if state.phase == "roll" else 2 + state.turn_player
            drawn = word(dice_key, (state.round * 6 + roll) * 5 + state.rolling_die)
            state.apply((drawn >> 14) * 6 >> 50)
        elif len(legal := state.legal_actions()) == 1:
            state.apply(legal[0])
        else:
            return


@pytest.mark.parametrize(
    ("players", "layout", "max_rounds", "steps"),
    [
        (2, "mini", 200, 100),
        (3, "standard@5:9", 200, 300),
        (4, "patterns", 200, 400),
        (2, "standard", 2, 50),
    ],
)
def test_every_step_is_that_of_a_state(players, layout, max_rounds, steps):
    env = make(players, layout, max_rounds)
    games = random_games(env, (2, 3), steps)
    names = set()
    for index in np.ndindex(2, 3):
        states, actions, halves = pick(games, *index)
        dice_keys = halves.copy().view(np.uint64)[:, 0].tolist()
        family = env.game.family
        game = env.game.on(family[word(dice_keys[0], 0) % len(family)]) if family else env.game
        names.add(game.layout.name)
        expected, positions = game.new_state(), env.positions(states)
        for step in range(steps):
            run_to_decision(expected, dice_keys[step], max_rounds)
            state = pick(states, step)
            assert positions[step] == expected
            assert state.current_player == expected.turn_player
            assert state.observation.tolist() == expected.observation().tolist()
            assert state.rewards.tolist() == pytest.approx(expected.returns)
            assert state.terminated == expected.is_terminal
            assert state.truncated == (expected.round > max_rounds)
            if state.terminated or state.truncated:
                break
            assert np.flatnonzero(state.legal_action_mask).tolist() == expected.legal_actions()
            expected.apply(actions[step])

        assert state.truncated if max_rounds == 2 else state.terminated
        assert state.legal_action_mask.all()
        unpaid = fields(state.replace(rewards=np.zeros(players)))
        assert fields(pick(states, step + 1)) == fields(pick(states, -1)) == unpaid
    assert (len(names) > 1) == bool(family)


def test_a_state_has_the_shapes_that_the_env_names():
    state = INIT(jax.random.key(0))
    assert (state.observation.shape, state.observation.dtype) == (MINI.observation_shape, np.int8)
    mask = state.legal_action_mask
    assert (mask.shape, mask.dtype) == ((MINI.num_actions,), bool)
    assert (state.rewards.shape, state.rewards.dtype) == ((MINI.num_players,), np.float32)
    assert (state.current_player.shape, state.current_player.dtype) == ((), np.int32)


def test_the_env_names_itself_as_those_of_pgx_do():
    assert (MINI.id, MINI.version) == (INIT(jax.random.key(0)).env_id, "v0")
    assert MINI.id == "junglefeest"


def test_any_seat_can_observe_and_seats_count_round_the_table():
    env, seats = make(3, "mini@0:9"), np.arange(-1, 5)
    states = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 4))
    from_each_seat = jax.vmap(env.observe, (None, 0))
    seen = jax.jit(jax.vmap(from_each_seat, (0, None)))(states, seats)
    positions = env.positions(states)
    assert np.array_equal(seen, np.stack([positions.observation(s % 3) for s in seats], axis=1))
    first = pick(states, 0)
    assert np.array_equal(env.observe(first), env.observe(first, first.current_player))


def test_a_game_depends_on_its_key_alone_whatever_its_kind_or_batch():
    state = INIT(jax.random.key(3))
    batch = jax.vmap(INIT)(np.stack([jax.random.PRNGKey(seed) for seed in (4, 3)]))
    assert fields(pick(batch, 0)) != fields(pick(batch, 1)) == fields(state)
    before = fields(state)

    def play_on(key):
        later = state
        for _ in range(8):
            later = STEP(later, int(np.argmax(later.legal_action_mask)), key)
        return fields(later)

    assert play_on(jax.random.key(5)) == play_on(jax.random.PRNGKey(5))
    assert play_on(jax.random.key(5)) != play_on(jax.random.key(6))
    assert fields(state) == before


@pytest.mark.parametrize(
    ("players", "loss", "gain"), [(2, -1, 1), (3, -1 / 2, 1 / 4), (4, -1 / 3, 1 / 9)]
)
def test_an_illegal_action_loses_once(players, loss, gain):
    env, key = make(players, "mini"), jax.random.key(0)
    step = jax.jit(env.step)
    state = jax.jit(env.init)(key)
    while state.current_player == 0:
        state = step(state, int(np.argmax(state.legal_action_mask)), key)
    rewards = [loss if seat == state.current_player else gain for seat in range(players)]
    for action in (int(np.argmin(state.legal_action_mask)), -1, env.num_actions, 10**6):
        lost = step(state, action, key)
        assert lost.rewards.tolist() == pytest.approx(rewards)
        assert lost.terminated and not lost.truncated and np.all(lost.legal_action_mask)
        for later in (action, int(np.argmax(state.legal_action_mask))):
            assert fields(step(lost, later, key)) == fields(lost.replace(rewards=np.zeros(players)))


def test_a_pickled_state_plays_on_in_a_pickled_env():
    key = jax.random.key(1)
    state = INIT(key)
    env, copy = pickle.loads(pickle.dumps((MINI, state)))
    action = int(np.argmax(state.legal_action_mask))
    assert fields(jax.jit(env.step)(copy, action, key)) == fields(STEP(state, action, key))


def test_bad_arguments_are_named():
    key = jax.random.key(0)
    state = INIT(key)
    for message, call in (
        ("players", lambda: make(players=5)),
        ("max_rounds", lambda: make(max_rounds=0)),
        ("at most 4,096 layouts", lambda: make(layout="standard@0:5000")),
        ("one whole number", lambda: MINI.step(state, 1.0, key)),
        ("vmap", lambda: MINI.step(state, np.arange(2), key)),
        ("vmap", lambda: MINI.step(pick(state, None), 0, key)),
        (r"vmap\(env.observe\)", lambda: MINI.observe(pick(state, None), 0)),
        ("from init or step, not State", lambda: MINI.step(MINI.game.new_state(), 0, key)),
        ("the state is of .*mini", lambda: make().step(state, 0, key)),
        ("the state is of .*mini", lambda: make().positions(state)),
    ):
        with pytest.raises(JungleError, match=message):
            call()


def test_workers_are_not_forked_from_a_process_in_which_jax_runs(recwarn):
    INIT(jax.random.key(0))
    assert jungle_eval.tournament(["greedy", "random"], 2, workers=2).games == 2
    assert not [warning for warning in recwarn if "fork" in str(warning.message)]


def test_only_this_module_needs_jax_and_it_names_the_extra():
    code = (
        "import sys, jungle_env; assert 'jax' not in sys.modules;"
        "sys.modules['jax'] = None; import jungle_env.jax"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "jax is missing: install the 'jax' extra" in ended.stderr.splitlines()[-1]
