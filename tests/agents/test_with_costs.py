"""The judge's costs in Gymnasium's environments, and the positions of the vectorized ones."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import Autoreset, TimeLimit, TransformAction
from hypothesis import given, settings
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import jungle_env
from env_play import pick
from jungle_agents import TextEnv, load, win_chances, with_costs
from jungle_env import IllegalActionError, JungleError
from jungle_train import VersusVecEnv

ID = "jungle_env:Junglefeest-v0"
MINI = {"layout": "mini", "players": 3}
pytestmark = pytest.mark.filterwarnings("ignore:.*is illegal")


def regrets(state):
    chances, costs = win_chances(state), np.full(len(state.game.action_names), np.nan)
    costs[list(chances)] = max(chances.values()) - np.array(list(chances.values()))
    return costs


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def vector_env(kind, mode=AutoresetMode.NEXT_STEP, **options):
    if kind == "ours":
        return gymnasium.make_vec(ID, 3, autoreset_mode=mode, **MINI, **options)
    context = {"context": "forkserver"} if kind == "async" else {}
    return gymnasium.make_vec(ID, 3, kind, {"autoreset_mode": mode} | context, **MINI, **options)


@pytest.mark.parametrize("options", [MINI, MINI | {"max_rounds": 1}, {"layout": "standard@0:4"}])
@pytest.mark.parametrize("as_reward", [False, True])
def test_a_single_env_gains_costs_and_plays_the_same_games(options, as_reward):
    twin, rng = gymnasium.make(ID, **options), np.random.default_rng(0)
    env = gymnasium.make(ID, **options)
    env.reset(seed=5)
    env = with_costs(env, as_reward=as_reward)
    for seed in (0, 1):
        (_, info), _, ended = env.reset(seed=seed), twin.reset(seed=seed), False
        assert info["cost"] == 0
        while not ended:
            costs, action = info["action_costs"], pick(rng, info["action_mask"])
            same(costs, regrets(twin.unwrapped.position))
            name = env.unwrapped.game.action_names[action].upper()
            _, reward, *ends, info = env.step(name if seed else action)
            _, own_reward, *own_ends, _ = twin.step(action)
            assert (info["cost"], ends) == (costs[action], own_ends)
            assert reward == (-costs[action] if as_reward else own_reward)
            ended = any(ends)
        assert np.isnan(info["action_costs"]).all()


@given(st.integers() | st.text(max_size=5) | st.none() | st.booleans() | st.floats())
@settings(max_examples=25, deadline=None)
def test_any_action_costs_its_regret_and_a_forfeit_the_whole_win_chance(action):
    env = with_costs(gymnasium.make(ID))
    env.reset(seed=0)
    chances = win_chances(env.unwrapped.position)
    _, _, forfeited, _, info = env.step(action)
    kept = 0 if forfeited else chances[env.unwrapped.last_action]
    same(info["cost"], max(chances.values()) - kept)
    assert np.isnan(info["action_costs"]).all() == forfeited


def test_a_refused_action_and_changes_to_an_info_leave_the_costs_alone():
    env = with_costs(gymnasium.make(ID, on_illegal="raise", **MINI))
    costs = env.reset(seed=0)[1]["action_costs"]
    action, cost, costs[:] = np.nanargmax(costs), np.nanmax(costs), 7
    with pytest.raises(IllegalActionError):
        env.step(-1)
    assert env.step(action)[4]["cost"] == cost > 0


def test_inner_wrappers_may_change_actions_limit_steps_and_reset():
    inner = TransformAction(gymnasium.make(ID), lambda action: action - 1, None)
    env = with_costs(Autoreset(TimeLimit(inner, 2)))
    _, info = env.reset(seed=0)
    for step in range(7):
        costs = info["action_costs"]
        same(costs, regrets(env.unwrapped.position))
        info = env.step(np.nanargmax(costs) + 1)[4]
        assert info["cost"] == (0 if step % 3 == 2 else np.nanmax(costs))


def test_a_text_env_pays_the_same_costs_and_an_answer_without_a_move_forfeits():
    env, twin = with_costs(TextEnv(**MINI), as_reward=True), TextEnv(reward="cost", **MINI)
    (_, info), _ = env.reset(seed=0), twin.reset(seed=0)
    for _ in range(3):
        costs = info["action_costs"]
        answer = f"Move: {twin.game.action_names[np.nanargmax(costs)]}"
        _, reward, _, _, info = env.step(answer)
        assert reward == twin.step(answer)[1] == -np.nanmax(costs)
    same(env.step("Hmm.")[4]["cost"], max(win_chances(twin.position).values()))


@pytest.mark.parametrize(
    ("kind", "mode", "limit"),
    [
        (kind, mode, limit)
        for kind in ("ours", "sync")
        for mode in AutoresetMode
        for limit in (2, -1)
    ]
    + [("async", AutoresetMode.SAME_STEP, 2)],
)
def test_a_vector_env_has_costs_in_every_autoreset_mode(kind, mode, limit):
    envs = with_costs(vector_env(kind, mode, max_episode_steps=limit), as_reward=True)
    base, rng = envs.unwrapped, np.random.default_rng(0)
    (_, info), waiting, endings = envs.reset(seed=0), np.zeros(3, bool), 0
    while endings < 12:
        costs, legal = info["action_costs"], ~np.isnan(info["action_costs"])
        told = info["_action_mask"]
        assert np.array_equal(legal[told], info["action_mask"][told])
        assert np.array_equal(info["_action_costs"], told) and np.array_equal(info["_cost"], told)
        states = base.positions() if kind == "ours" else base.get_attr("position")
        for row in np.flatnonzero(legal.any(axis=1)):
            same(costs[row], regrets(states[row]))

        actions = (rng.random(legal.shape) * legal).argmax(axis=1)
        _, rewards, terminated, truncated, info = envs.step(actions)
        same(info["cost"], np.where(waiting, 0, costs[range(3), actions]))
        same(rewards, -info["cost"])
        ended = terminated | truncated
        endings += ended.sum()
        if mode == AutoresetMode.NEXT_STEP:
            waiting = ended
        elif mode == AutoresetMode.SAME_STEP and ended.any():
            assert np.array_equal(info["final_info"]["_cost"], ended)
            same(info["final_info"]["cost"], info["cost"] * ended)
        elif ended.any():
            _, info = envs.reset(options={"reset_mask": ended})
            assert not info["cost"].any()
    envs.close()


@pytest.mark.parametrize("kind", ["ours", "sync"])
def test_a_forfeit_in_a_vector_env_costs_the_whole_win_chance(kind):
    envs = with_costs(vector_env(kind, on_illegal="forfeit"))
    (_, info), base = envs.reset(seed=0), envs.unwrapped
    states = base.positions() if kind == "ours" else base.get_attr("position")
    best = [max(win_chances(state).values()) for state in states]
    actions = [info["action_mask"][0].argmin(), -1, np.nanargmin(info["action_costs"][2])]
    _, rewards, _, _, info = envs.step(np.array(actions))
    same(info["cost"], [*best[:2], 0])
    assert rewards.tolist() == [-0.5, -0.5, 0]
    assert np.isnan(info["action_costs"]).all(axis=1).tolist() == [True, True, False]
    assert not envs.step(info["action_mask"].argmax(axis=1))[4]["cost"][:2].any()


@pytest.mark.parametrize("kind", ["ours", "sync"])
def test_the_judge_is_asked_once_for_all_games_and_once_for_each_position(kind, monkeypatch):
    judge = load("judge", jungle_env.Game(**MINI))
    asked, values = [], judge.action_values
    monkeypatch.setattr(
        judge, "action_values", lambda *given: asked.append(len(given[-1])) or values(*given)
    )
    envs = with_costs(vector_env(kind), judge)
    terminated = envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))[2]
    envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert asked == [3, 3 - terminated.sum(), 1]


@pytest.mark.parametrize("kind", ["vector_entry_point", "sync"])
def test_each_game_of_a_family_is_judged_on_its_own_layout(kind):
    envs = with_costs(gymnasium.make_vec(ID, 4, kind, layout="standard@0:50"), threads=2)
    (_, info), base = envs.reset(seed=0), envs.unwrapped
    states = base.get_attr("position") if kind == "sync" else base.positions()
    assert len({state.game for state in states}) > 1
    same(info["action_costs"], [regrets(state) for state in states])


@pytest.mark.parametrize("make", [lambda: gymnasium.make(ID, **MINI), lambda: vector_env("ours")])
def test_copies_and_pickles_go_on_alike(make):
    env = with_costs(make(), load("judge", jungle_env.Game(**MINI)))
    action = np.nanargmax(env.reset(seed=0)[1]["action_costs"], axis=-1)
    envs = copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env
    first, *others = (one.step(action)[4] for one in envs)
    np.testing.assert_equal(others, [first, first])


def test_gymnasium_makes_it_again_from_its_spec():
    env = gymnasium.make(with_costs(gymnasium.make(ID, **MINI), as_reward=True).spec)
    costs = env.reset(seed=0)[1]["action_costs"]
    assert env.step(np.nanargmax(costs))[1] == -np.nanmax(costs)


def test_maskable_ppo_learns_from_costs_while_monitor_reports_the_games_reward():
    paid = {"wrapper_class": with_costs, "wrapper_kwargs": {"as_reward": True}}
    envs = make_vec_env(ID, 2, 0, env_kwargs=MINI | {"reward": "stars"}, **paid)
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1, gamma=0, seed=0).learn(128)
    assert model.rollout_buffer.rewards.max() <= 0 > model.rollout_buffer.rewards.min()
    stars = [episode["r"] for episode in model.ep_info_buffer]
    assert max(stars) > 0 and all(count == int(count) for count in stars)


def test_the_positions_of_vectorized_envs_are_copies_of_what_the_learner_sees():
    envs, vec_env = vector_env("ours"), VersusVecEnv(3, **MINI)
    for env, reset in (envs, lambda: envs.reset(seed=0)[0]), (vec_env, vec_env.reset):
        with pytest.raises(JungleError, match="call reset"):
            env.unwrapped.positions()
        observations, positions = reset(), env.unwrapped.positions()
        env.step(positions.action_mask().argmax(axis=1))
        assert np.array_equal(positions.observation(), observations)
    with pytest.raises(JungleError, match="one number of players"):
        VersusVecEnv(2, players=[2, 3]).positions()


def test_bad_input_is_named():
    foreign = gymnasium.make("CartPole-v1"), gymnasium.make_vec("CartPole-v1", 2, "sync")
    for env in (ID, jungle_env.env(), jungle_env.BatchEnv(2), VersusVecEnv(2), *foreign):
        with pytest.raises(JungleError, match=r"Gymnasium env of this game.*make_vec_env"):
            with_costs(env)
    with pytest.raises(JungleError, match="jungle judge"):
        with_costs(gymnasium.make(ID, layout=jungle_env.random_layout(7, like="mini")))
    env = gymnasium.make(ID, **MINI)
    with pytest.raises(JungleError, match="has no win chances"):
        with_costs(env, "greedy")
    with pytest.raises(JungleError, match="as_reward"):
        with_costs(env, as_reward="no")
    action = env.reset(seed=0)[1]["action_mask"].argmax()
    with pytest.raises(JungleError, match="call reset"):
        with_costs(env).step(action)
