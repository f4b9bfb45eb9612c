"""The native Gymnasium vector env, against Gymnasium's own conventions."""

import inspect
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector

import jungle_agents
from env_play import EARLY_STARS
from jungle_env import BatchEnv, IllegalActionError, JungleError

ID = "jungle_env:Junglefeest-v0"


class First:
    def act(self, state):
        return state.legal_actions()[0]


def play(envs, steps, seed=0):
    """Everything that the env returns while the first legal action is played."""
    seen = [envs.reset(seed=seed)]
    masks = seen[0][1]["action_mask"]
    for _ in range(steps):
        # A copy, because RecordEpisodeStatistics clears its own `_episode` at a partial reset.
        seen.append(step := deepcopy(envs.step(masks.argmax(axis=1))))
        masks, ended = step[4]["action_mask"], step[2] | step[3]
        if envs.metadata["autoreset_mode"] == AutoresetMode.DISABLED and ended.any():
            seen.append(envs.reset(options={"reset_mask": ended}))
            masks = np.where(ended[:, None], seen[-1][1]["action_mask"], masks)
    return seen


def test_make_vec_is_native_and_takes_the_single_envs_arguments():
    envs, single = gymnasium.make_vec(ID, 3), gymnasium.make(ID).unwrapped
    assert not isinstance(envs, gymnasium.vector.SyncVectorEnv)
    ours = inspect.signature(type(envs)).parameters
    assert all(ours[name] == p for name, p in inspect.signature(type(single)).parameters.items())
    assert envs.single_observation_space == single.observation_space
    assert envs.single_action_space == single.action_space
    assert envs.reset(seed=0)[0] in envs.observation_space


def test_each_env_declares_its_own_mode():
    made = [gymnasium.make_vec(ID, autoreset_mode=mode.value) for mode in AutoresetMode]
    assert [envs.metadata["autoreset_mode"] for envs in made] == list(AutoresetMode)
    assert gymnasium.make_vec(ID).metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "more", [{}, {"max_rounds": 5}, {"layout": EARLY_STARS}], ids=["whole", "cut", "early stars"]
)
def test_it_returns_exactly_what_gymnasiums_sync_env_does(mode, more):
    arguments = {"opponents": First(), "seat": 1, "reward": {"win": 1, "stars": 1}} | more
    native = gymnasium.make_vec(ID, autoreset_mode=mode, **arguments)
    sync = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, **arguments)
    seen = play(native, 150)
    assert sum(len(step) == 5 and (step[2] | step[3]).any() for step in seen) > 1
    for ours, theirs in zip(seen, play(sync, 150), strict=True):
        assert data_equivalence(ours, theirs, exact=True), (ours, theirs)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_gymnasiums_episode_statistics_see_whole_games(mode):
    envs = gymnasium.make_vec(ID, 8, reward="stars", autoreset_mode=mode)
    stars, games = envs.game.observation_names.index("stars:0"), 0
    for step in play(vector.RecordEpisodeStatistics(envs), 60):
        if len(step) == 5 and "episode" in (info := step[4]):
            assert np.array_equal(info["_episode"], step[2] | step[3])
            for env in np.flatnonzero(info["_episode"]):
                assert info["episode"]["r"][env] == info.get("final_obs", step[0])[env][stars]
                games += 1
    assert games >= 4


def test_final_values_are_marked_for_the_finished_envs_only():
    envs = gymnasium.make_vec(ID, 8, max_rounds=3, autoreset_mode="SameStep")
    for _, _, terminated, truncated, info in play(envs, 20)[1:]:
        ended = terminated | truncated
        assert ("final_obs" in info) == ended.any()
        if ended.any():
            assert [view is not None for view in info["final_obs"]] == ended.tolist()
            for mask in (info["_final_obs"], info["_final_info"], info["final_info"]["_seat"]):
                assert np.array_equal(mask, ended)


def test_it_works_under_gymnasiums_other_wrappers():
    envs = vector.NormalizeReward(vector.NormalizeObservation(gymnasium.make_vec(ID, 4)))
    envs = vector.DictInfoToList(envs)
    _, infos = envs.reset(seed=0)
    for _ in range(80):
        masks = np.stack([info["action_mask"] for info in infos])
        assert np.array_equal(masks, envs.unwrapped.action_masks())
        *_, infos = envs.step(envs.action_space.sample(tuple(masks)))


def test_a_reset_mask_restarts_only_its_envs():
    envs = gymnasium.make_vec(ID, 4, autoreset_mode="Disabled")
    before, chosen = play(envs, 10)[-1][0], np.array([False, True, False, True])
    after, info = envs.reset(options={"reset_mask": chosen})
    assert np.array_equal((before != after).any(axis=1), chosen)
    assert np.array_equal(info["_action_mask"], chosen)


def test_a_forfeit_is_paid_once_and_with_autoreset_disabled_needs_a_reset():
    envs, manual = (gymnasium.make_vec(ID, 2, autoreset_mode=m) for m in ("NextStep", "Disabled"))
    for each in (envs, manual):
        legal = each.reset(seed=0)[1]["action_mask"].argmax(axis=1)
        with pytest.warns(RuntimeWarning, match="env 1.*forfeited"):
            _, rewards, terminated, _, info = each.step([legal[0], 99])
        assert (rewards.tolist(), terminated.tolist()) == ([0, -1], [False, True])
    actions = [info["action_mask"][0].argmax(), 99]
    assert not np.any(envs.step(actions)[1:4])
    with pytest.raises(JungleError, match="env 1: the game is over"):
        manual.step(actions)


def test_an_env_has_the_dice_of_its_slot_in_a_batch():
    envs = gymnasium.make_vec(ID, 16, seat=0, render_mode="ansi")
    observations, step = envs.reset(seed=3)[0], BatchEnv(16, seed=3).reset()
    assert (first := step.player == 0).sum() > 8
    assert np.array_equal(observations[first], step.observation[first])
    assert [type(text) for text in envs.render()] == [str] * 16


def test_bad_input_is_named():
    with pytest.raises(JungleError, match="did you mean 'SameStep'"):
        gymnasium.make_vec(ID, autoreset_mode="Samestep")
    envs = gymnasium.make_vec(ID, 2, on_illegal="raise")
    for call in (
        lambda: envs.step([0, 0]),
        envs.action_masks,
        lambda: envs.reset(options={"reset_mask": np.array([True, False])}),
    ):
        with pytest.raises(JungleError, match=r"call reset\(\) first"):
            call()
    for arguments, message in [
        ({"seed": [1, 2]}, "seed must be"),
        ({"options": {"reset_mask": [1, 0]}}, "reset_mask must be"),
        ({"options": {"rolls": [5]}}, "sync"),
    ]:
        with pytest.raises(JungleError, match=message):
            envs.reset(**arguments)
    envs.reset()
    with pytest.raises(IllegalActionError):
        envs.step([99, 99])


def test_a_wrapper_that_forwards_to_a_built_in_agent_is_asked_for_its_own_moves():
    asked = []

    class Wrapper:
        def __init__(self, game, seed):
            self.inner = jungle_agents.load("greedy", game, seed)

        def __getattr__(self, name):
            return getattr(self.inner, name)

        def act(self, state):
            asked.append(state.current_player)
            return self.inner.act(state)

    gymnasium.make_vec("Junglefeest-v0", 4, opponents=Wrapper, seat=1).reset(seed=0)
    assert set(asked) == {0}
