"""One seat against agents, for Stable-Baselines3."""

import threading

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from env_play import EARLY_STARS
from jungle_env import AgentError, Game, IllegalActionError, JungleError
from jungle_train import VersusVecEnv

NAMES = Game().observation_names


def steps(env, count):
    env.reset()
    for _ in range(count):
        yield env.step(env.action_masks().argmax(axis=1))


def history(env, count=80, envs=4):
    return [[array[:envs].tobytes() for array in step[:3]] for step in steps(env, count)]


class First:
    def __init__(self, game=None, seed=None):
        self.rounds = []

    def act(self, state):
        self.rounds.append(state.round)
        return state.legal_actions()[0]


class FirstInBatches(First):
    def act(self, state):
        raise AssertionError("act_batch should be used")

    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)


class FirstWithMemory(First):
    def reset(self, seed):
        self.rounds, self.seats = [], set()

    def act(self, state):
        self.seats.add(state.current_player)
        assert len(self.seats) == 1
        assert state.round >= max(self.rounds, default=0)
        return super().act(state)


def test_returned_arrays_are_never_overwritten():
    env, kept = VersusVecEnv(4), []
    for observations, rewards, dones, infos in steps(env, 80):
        last = [info["terminal_observation"] for info in infos if info]
        kept += [(a, a.copy()) for a in (observations, rewards, dones, env.action_masks(), *last)]
    assert all(np.array_equal(*pair) for pair in kept)


def test_a_finished_game_shows_its_end_and_how_it_ended():
    env, endings = VersusVecEnv(32, max_rounds=20), set()
    for observations, _, dones, infos in steps(env, 100):
        assert (env.action_masks().sum(axis=1) > 1).all()
        assert observations[:, NAMES.index("turn:0")].all()
        assert ["terminal_observation" in info for info in infos] == dones.tolist()
        for info in filter(None, infos):
            over = info["terminal_observation"][NAMES.index("phase:over")]
            assert info["TimeLimit.truncated"] is (not over)
            endings.add(over)
    assert endings == {0, 1}


@pytest.mark.parametrize(("players", "layout"), [([2, 3, 4], "standard"), (2, EARLY_STARS)])
@pytest.mark.parametrize("reward", ["win", "stars", "margin"])
def test_rewards_add_up_to_the_payoff(reward, players, layout):
    env = VersusVecEnv(24, "random", players, layout, reward)
    names, totals, counts = Game(2, layout).observation_names, np.zeros(24), set()
    for _, rewards, dones, infos in steps(env, 120):
        totals += rewards
        for index in np.flatnonzero(dones):
            view = dict(zip(names, infos[index]["terminal_observation"].tolist(), strict=True))
            stars = [view[f"stars:{seat}"] for seat in range(4) if view[f"seated:{seat}"]]
            share = (stars[0] == max(stars)) / stars.count(max(stars))
            payoff = {
                "win": (len(stars) * share - 1) / (len(stars) - 1),
                "stars": stars[0],
                "margin": stars[0] - np.mean(stars[1:]),
            }[reward]
            assert [totals[index], infos[index]["episode"]["r"]] == pytest.approx(
                [payoff] * 2, abs=1e-4
            )
            totals[index] = 0
            counts.add(len(stars))
    assert counts == set(np.atleast_1d(players))


def test_a_count_or_an_opponent_named_twice_gets_twice_the_share():
    observations = VersusVecEnv(30, players=[2, 4, 2]).reset()
    assert observations[:, NAMES.index("seated:3")].sum() == 10
    often, seldom = First(), First()
    VersusVecEnv(1500, [often, seldom, often], seat=1).reset()
    assert len(often.rounds) / len(seldom.rounds) == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize("opponent", [First(), FirstInBatches, FirstWithMemory, FirstWithMemory()])
def test_every_kind_of_outside_opponent_plays_the_same_games(opponent):
    def first_games(opponent):
        # An agent with a memory draws seeds, which changes the later seats unless they are fixed.
        return history(VersusVecEnv(4, opponent, players=3, seat=1))

    assert first_games(opponent) == first_games(First)


def test_an_agent_with_a_memory_that_cannot_be_copied_is_explained():
    agent = FirstWithMemory()
    agent.lock = threading.Lock()
    with pytest.raises(JungleError, match="give a factory"):
        VersusVecEnv(2, agent).reset()


def test_after_an_opponent_fails_the_learner_cannot_move_in_its_seat():
    opponent = First()
    env = VersusVecEnv(4, opponent)
    env.reset()
    opponent.act = lambda state: 99
    with pytest.raises(AgentError, match="played illegally"):
        for _ in range(50):
            env.step(env.action_masks().argmax(axis=1))
    with pytest.raises(JungleError, match=r"opponent failed.*reset"):
        env.step(env.action_masks().argmax(axis=1))
    del opponent.act
    assert len(history(env)) == 80


def test_an_illegal_action_changes_no_game():
    env, twin = (VersusVecEnv(4, players=[2, 3]) for _ in range(2))
    env.reset(), twin.reset()
    actions = env.action_masks().argmax(axis=1)
    with pytest.raises(IllegalActionError):
        env.step([*actions[:3], 99])
    assert np.array_equal(env.step(actions)[0], twin.step(actions)[0])


def test_neighbouring_seeds_share_no_games():
    games = set()
    for seed in range(3):
        played = np.stack([step[0] for step in steps(VersusVecEnv(16, seed=seed, seat=0), 12)], 1)
        games |= {game.tobytes() for game in played}
    assert len(games) == 3 * 16


def test_games_depend_on_the_seed_and_not_on_the_number_of_envs():
    mix = ["random", "greedy", "heuristic"]
    env = VersusVecEnv(37, mix, players=3, seed=5)
    first = history(env)
    assert first == history(VersusVecEnv(4, mix, players=3, seed=5)) != history(env)
    env.seed(5)
    assert history(env) == first


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_stock_maskable_ppo_trains_and_evaluates_through_a_monitor():
    env = VecMonitor(VersusVecEnv(8, "random", reward="stars"))
    model = MaskablePPO("MlpPolicy", env, n_steps=80, batch_size=320, n_epochs=1, seed=0).learn(640)
    assert len(model.ep_info_buffer) >= 8
    returns, _ = evaluate_policy(model, env, n_eval_episodes=8, return_episode_rewards=True)
    assert len(returns) == 8
    assert all(stars == int(stars) and 0 < stars <= 22 for stars in returns)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_envs": 0}, "num_envs must be"),
        ({"players": []}, "at least one count"),
        ({"opponents": []}, "at least one agent"),
        ({"seat": 2}, "seat must be"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(JungleError, match=message):
        VersusVecEnv(**arguments)
