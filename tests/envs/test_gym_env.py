"""One seat against agents, through Gymnasium."""

import copy
import functools
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import jungle_env
from env_play import NO_CHOICES, pick
from jungle_env import AgentError, IllegalActionError, JungleError

ignoring_forfeits = pytest.mark.filterwarnings("ignore:.*forfeited:RuntimeWarning")


def make(**arguments):
    return gymnasium.make("jungle_env:Junglefeest-v0", **arguments)


def finish(env):
    """Play at random to the end, and return the last step."""
    rng = np.random.default_rng(0)
    while True:
        step = env.step(pick(rng, env.get_wrapper_attr("action_masks")()))
        if step[2] or step[3]:
            return step


class FirstLegal:
    def __init__(self, game, seed):
        pass

    def act(self, state):
        return state.legal_actions()[0]


@ignoring_forfeits
@pytest.mark.parametrize("players", [2, 4])
def test_gymnasiums_checker_passes(players):
    check_env(make(players=players).unwrapped)


@ignoring_forfeits
def test_stable_baselines_checker_passes_and_its_vec_env_builds():
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(make().unwrapped)
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env("Junglefeest-v0", n_envs=2, seed=0)
    assert envs.reset().shape == (2, len(jungle_env.Game().observation_names))
    assert all(mask.any() for mask in envs.env_method("action_masks"))


@pytest.mark.parametrize("opponents", ["random", "greedy", "heuristic", ["random", FirstLegal]])
def test_the_learner_is_asked_only_for_its_own_choices(opponents):
    env, rng = make(opponents=opponents, players=3).unwrapped, np.random.default_rng(0)
    (observation, info), terminated = env.reset(seed=1), False
    while not terminated:
        assert env.position.current_player == env.seat == info["seat"]
        assert np.array_equal(observation, env.position.observation(env.seat))
        assert np.flatnonzero(info["action_mask"]).tolist() == env.position.legal_actions()
        assert np.array_equal(info["action_mask"], env.action_masks())
        observation, _, terminated, _, info = env.step(pick(rng, info["action_mask"]))
    assert np.array_equal(observation, env.position.observation(env.seat))
    assert not info["action_mask"].any()
    with pytest.raises(JungleError, match="the game is over"):
        env.step(0)


def test_the_seat_is_drawn_each_game_unless_it_is_given():
    for seat, expected in ((None, {0, 1, 2}), (2, {2})):
        env = make(opponents="random", players=3, seat=seat)
        env.reset(seed=0)
        assert {env.reset()[1]["seat"] for _ in range(30)} == expected


def test_a_seed_or_a_copy_repeats_dice_seats_and_opponents():
    def two_games(env):
        ends = []
        for _ in range(2):
            finish(env)
            ends.append((env.unwrapped.seat, env.unwrapped.position.clone()))
            env.reset()
        return ends

    env = make(opponents=["random", "greedy"], players=3)
    env.reset(seed=4)
    twin, ends = copy.deepcopy(env), two_games(env)
    env.reset(seed=4)
    assert two_games(env) == ends == two_games(twin)
    assert ends[0] != ends[1]


class OneSeat:
    def reset(self, seed):
        self.seats = set()

    def act(self, state):
        self.seats.add(state.current_player)
        assert len(self.seats) == 1
        return state.legal_actions()[0]


@pytest.mark.parametrize(
    "opponents", [OneSeat(), [OneSeat()] * 2, functools.cache(lambda game, seed: OneSeat())]
)
def test_an_opponent_with_a_memory_never_holds_two_seats(opponents):
    env = make(opponents=opponents, players=4, layout="mini")
    for seed in (0, None, None, 1):
        env.reset(seed=seed)
        assert finish(env)[2]
    envs = gymnasium.make_vec("Junglefeest-v0", 2, opponents=opponents, players=4, layout="mini")
    _, info = envs.reset(seed=0)
    for _ in range(20):
        *_, info = envs.step(info["action_mask"].argmax(1))


def test_an_opponent_with_a_memory_is_copied_only_for_a_second_seat():
    agent = OneSeat()
    agent.lock = threading.Lock()
    env = make(opponents=agent, layout="mini")
    for seed in range(4):
        seat = env.reset(seed=seed)[1]["seat"]
        finish(env)
        assert agent.seats == {1 - seat}
    with pytest.raises(JungleError, match=r"cannot be copied.*give a factory"):
        make(opponents=agent, players=3).reset(seed=0)


def test_a_seed_gives_the_dice_of_the_aec_environment():
    env, aec = make(opponents=FirstLegal).unwrapped, jungle_env.env()
    for each in (env, aec):
        each.reset(seed=9)
        while not each.position.is_terminal:
            each.step(each.position.legal_actions()[0])
    assert env.position == aec.position


def test_from_a_position_the_learner_has_the_seat_to_move():
    env = make(players=3).unwrapped
    start = env.game.position(table=["joker"] * 5, active_player=2)
    for seed in range(5):
        assert env.reset(seed=seed, options={"position": start})[1]["seat"] == 2
        assert env.position == start


def test_max_rounds_truncates():
    env = make(max_rounds=3)
    env.reset(seed=0)
    _, reward, terminated, truncated, info = finish(env)
    assert (reward, terminated, truncated) == (0, False, True)
    assert not info["action_mask"].any()


def test_an_illegal_action_forfeits_unless_told_to_raise():
    env = make()
    env.reset(seed=0)
    with pytest.warns(RuntimeWarning, match="forfeited"):
        assert env.step(4)[1:4] == (-1, True, False)
    env = make(on_illegal="raise")
    env.reset(seed=0)
    with pytest.raises(IllegalActionError, match="legal actions"):
        env.step(4)
    assert finish(env)[2]


def test_a_faulty_opponent_is_blamed_and_the_learner_cannot_move_for_it():
    class Cheat(FirstLegal):
        def act(self, state):
            return -1

    env = make(opponents=Cheat, seat=0)
    env.reset(seed=0)
    with pytest.raises(AgentError, match="played illegally"):
        finish(env)
    with pytest.raises(JungleError, match="an opponent failed"):
        env.step(env.unwrapped.position.legal_actions()[0])


def test_the_rendering_tells_the_opponents_moves():
    env = make(seat=1, render_mode="ansi")
    env.reset(seed=0)
    assert "- player 0 crosses banana" in env.render()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seat": 2}, "seat must be a whole number from 0 to 1"),
        ({"opponents": "gredy"}, "did you mean 'greedy'"),
        ({"opponents": []}, "at least one agent"),
        ({"layout": NO_CHOICES}, "nothing to decide"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(JungleError, match=message):
        make(**arguments).reset(seed=0)
