import hashlib
import pickle
import tracemalloc
from collections import Counter
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test

import jungle_env
from jungle_env import BatchEnv, Game, JungleError, LayoutFamily, random_layout
from splitmix import word

ID = "Junglefeest-v0"
FAMILY = LayoutFamily(range(100, 116))
# A batch keeps all the layouts of the first, and builds one for each game of the others.
SMALL, LARGE, LARGEST = (LayoutFamily(range(n), "mini") for n in (5, 5000, 2**64))


def plain(state):
    """The same position on its layout alone."""
    return Game(state.game.players, state.game.layout).state_from_json(state.to_json())


def run(env, steps, slots):
    """What the first slots see when each plays its last legal action."""
    step, seen = env.reset(), []
    for _ in range(steps):
        step = env.step(step.action_mask.shape[1] - 1 - step.action_mask[:, ::-1].argmax(1))
        finals = step.final_observation[step.finished < slots]
        seen.append(
            (step.observation[:slots].tobytes(), step.rewards[:slots].tobytes(), finals.tobytes())
        )
    return seen


@settings(max_examples=8, deadline=None, derandomize=True)
@given(
    like=st.sampled_from(["patterns", "mini"]) | st.builds(random_layout, st.integers(0, 99)),
    count=st.sampled_from([3, 10**6]),
    players=st.integers(2, 4),
    seed=st.integers(0, 2**32),
)
def test_each_game_of_a_batch_follows_the_rules_of_its_own_layout(like, count, players, seed):
    env = BatchEnv(3, players, seed, layout=LayoutFamily(range(count), like))
    step = env.reset()
    single = jungle_env.env(players, env.position(0).game.layout)
    single.reset(seed=seed)
    while True:
        seen, entries = single.last()[0], len(single.game.observation_names)
        assert np.array_equal(step.observation[0, :entries], seen["observation"])
        assert np.array_equal(step.action_mask[0], seen["action_mask"])
        assert np.array_equal(step.observation[2], env.position(2).observation())
        step = env.step(actions := env.random_actions())
        single.step(actions[0])
        if 0 in step.finished:
            assert tuple(step.final_stars[0]) == single.position.stars
            return


@pytest.mark.parametrize("family", [SMALL, LARGE, LARGEST], ids=str)
def test_every_environment_meets_the_same_layouts_for_a_seed(family):
    batch, aec = BatchEnv(2, seed=7, layout=family), jungle_env.env(layout=family)
    versus = gymnasium.make(ID, layout=family, opponents="random")
    vector = gymnasium.make_vec(ID, 2, layout=family, opponents="random")
    entries, names = len(Game(layout="mini").observation_names), []
    for seed in (7, None, None, None):
        description = batch.reset(seed).observation[0, entries:]
        aec.reset(seed)
        assert np.array_equal(aec.last()[0]["observation"][entries:], description)
        assert np.array_equal(versus.reset(seed=seed)[0][entries:], description)
        assert np.array_equal(vector.reset(seed=seed)[0][0, entries:], description)
        assert aec.game == batch.position(0).game == versus.unwrapped.position.game
        assert aec.game.layout in family
        names.append(aec.game.layout.name)
    assert len(set(names)) > 1


@pytest.mark.parametrize("family", [SMALL, LARGE], ids=str)
def test_a_games_layout_depends_on_neither_the_batch_nor_the_threads(family):
    # The large batch has room for all the layouts of either family.
    alone = run(BatchEnv(3, layout=family), 40, 3)
    assert alone == run(BatchEnv(5000, layout=family, threads=2), 40, 3)
    assert any(finals for *_, finals in alone)


@pytest.mark.parametrize("family", [SMALL, LARGE], ids=str)
def test_a_finished_games_last_view_shows_its_own_layout(family):
    env, entries = BatchEnv(8, layout=family), len(Game(layout="mini").observation_names)
    before, finished = env.reset(), 0
    for _ in range(60):
        step = env.step(env.random_actions())
        finished += len(step.finished)
        last, earlier = step.final_observation[:, 1], before.observation[step.finished]
        assert np.array_equal(last[:, entries:], earlier[:, entries:])
        before = step
    assert finished > 8


def test_the_layouts_are_drawn_evenly_by_the_documented_formula():
    env = BatchEnv(3200, layout=FAMILY)
    env.reset()
    names = [env.position(slot).game.layout.name for slot in range(3200)]
    counts = Counter(names)
    assert set(counts) == {layout.name for layout in FAMILY}
    assert sum((count - 200) ** 2 / 200 for count in counts.values()) < 37.7  # p = 0.001
    root = int.from_bytes(hashlib.blake2b(b"dice:0", digest_size=8).digest(), "little")
    for slot in range(10):
        assert names[slot] == FAMILY[word(word(word(root, slot), 0), 0) % 16].name


def test_memory_does_not_grow_with_the_layouts_that_have_been_played():
    env = BatchEnv(64, layout=LARGEST)
    env.reset()
    tracemalloc.start()
    try:
        sizes = []
        for _ in range(2):
            for _ in range(15):
                env.reset()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 20_000


def test_a_batch_that_would_hold_too_many_layouts_is_refused():
    with pytest.raises(JungleError, match="at most 65,536 layouts"):
        BatchEnv(70_000, layout=LARGEST)


@pytest.mark.parametrize("family", [SMALL, LARGE], ids=str)
def test_a_pickled_batch_is_small_and_goes_on_alike(family):
    env = BatchEnv(16, layout=family)
    run(env, 10, 0)
    saved = pickle.dumps(env)
    assert len(saved) < 50_000
    twin = pickle.loads(saved)
    for _ in range(40):
        actions = env.random_actions()
        assert np.array_equal(env.step(actions).observation, twin.step(actions).observation)


@pytest.mark.filterwarnings("ignore")
def test_the_libraries_checkers_accept_a_family():
    api_test(jungle_env.env(3, SMALL), num_cycles=30)
    check_env(
        gymnasium.make(ID, layout="mini@0:9", opponents="random").unwrapped, skip_render_check=True
    )


def test_a_game_can_start_from_a_position_on_any_layout_like_the_family():
    env, start = jungle_env.env(layout=FAMILY), Game(2, FAMILY[2]).position(table=["joker"] * 5)
    for position in (start, start.to_json()):
        env.reset(options={"position": position})
        assert plain(env.position) == start
        assert env.observation_space("player_0").contains(env.last()[0])
    with pytest.raises(JungleError, match="position: belongs to"):
        env.reset(options={"position": Game(2, "mini").new_state()})


@pytest.mark.parametrize("family", [SMALL, LARGE], ids=str)
def test_a_game_with_nothing_to_decide_is_skipped_with_its_layout(family):
    faces = ("elephant", *["butterfly:red"] * 5), *[("butterfly:red",) * 5 + ("banana",)] * 4
    family = LayoutFamily(family.seeds, replace(family.like, dice=faces))
    batch = BatchEnv(2, seed=1, layout=family, max_rounds=1)
    aec = jungle_env.env(layout=family, max_rounds=1)
    for seed in (1, *[None] * 8):
        batch.reset(seed)
        aec.reset(seed)
        assert batch.position(0) == aec.position
