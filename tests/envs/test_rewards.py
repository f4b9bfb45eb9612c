"""What a player is paid along the way adds up to its payoff, in every environment."""

import gymnasium
import numpy as np
import pytest

import jungle_env
from env_play import EARLY_STARS, NO_CHOICES, pick, play_out

MIX = {"win": 0.5, "stars": -0.125, "margin": 0.3}
every_reward = pytest.mark.parametrize("reward", ["win", "stars", "margin", MIX], ids=str)
every_size = pytest.mark.parametrize("players", [2, 3, 4])
both_layouts = pytest.mark.parametrize("layout", ["standard", EARLY_STARS], ids=["usual", "early"])


def payoff(reward, stars, terminated=True):
    stars, players = np.array(stars, float), len(stars)
    share = (stars == stars.max()) / (stars == stars.max()).sum()
    modes = {
        "win": (players * share - 1) / (players - 1) * terminated,
        "stars": stars,
        "margin": stars - [np.delete(stars, seat).mean() for seat in range(players)],
    }
    weights = {reward: 1} if isinstance(reward, str) else reward
    return sum(weight * modes[mode] for mode, weight in weights.items())


def close_to(values):
    return pytest.approx(values, abs=1e-4)


def is_tie(stars):
    return list(stars).count(max(stars)) > 1


@every_reward
@every_size
@both_layouts
def test_rewards_seen_through_last_add_up_to_the_payoff(reward, players, layout):
    env = jungle_env.env(players=players, layout=layout, reward=reward)
    ties = early_stars = games = 0
    while games < 4 or not ties or (layout is EARLY_STARS and not early_stars):
        env.reset(seed=games)
        early_stars += any(env.position.stars)
        assert env.last()[1] == 0
        assert play_out(env, games) == close_to(payoff(reward, env.position.stars))
        assert env.position.returns == close_to(payoff("win", env.position.stars))
        ties += is_tie(env.position.stars)
        games += 1
        assert games < 100


@every_reward
@every_size
@both_layouts
def test_batch_rewards_add_up_to_the_payoff(reward, players, layout):
    batch = jungle_env.BatchEnv(32, players, layout=layout, reward=reward, max_rounds=32)
    batch.reset()
    assert layout == "standard" or any(any(batch.position(slot).stars) for slot in range(32))
    sums, results = np.zeros((32, players)), []
    while len(results) < 100:
        step = batch.step(batch.random_actions())
        sums += step.rewards
        for slot, stars in zip(step.finished, step.final_stars, strict=True):
            assert sums[slot] == close_to(payoff(reward, stars, step.terminated[slot]))
            sums[slot] = 0
            results.append(stars)
    assert any(map(is_tie, results))


@every_reward
@every_size
@both_layouts
def test_gymnasium_rewards_add_up_to_the_learners_payoff(reward, players, layout):
    options = {"players": players, "layout": layout, "reward": reward}
    env = gymnasium.make("Junglefeest-v0", opponents="random", **options).unwrapped
    rng, early_stars = np.random.default_rng(0), 0
    for seed in range(3 if layout == "standard" else 12):
        _, info = env.reset(seed=seed)
        early_stars += env.position.stars[env.seat]
        total, terminated = 0, False
        while not terminated:
            _, earned, terminated, _, info = env.step(pick(rng, info["action_mask"]))
            total += earned
        assert total == close_to(payoff(reward, env.position.stars)[env.seat])
    assert layout == "standard" or early_stars


@every_reward
def test_a_truncated_game_pays_for_stars_but_has_no_winner(reward):
    env = jungle_env.env(players=3, reward=reward, max_rounds=15)
    env.reset(seed=0)
    seen = play_out(env)
    assert len(set(env.position.stars)) > 1
    assert seen == close_to(payoff(reward, env.position.stars, terminated=False))


def test_stars_of_a_starting_position_are_not_paid():
    env = jungle_env.env(reward="stars")
    start = env.game.position(sheets=[["coconut:0", "coconut:1"], []])
    env.reset(seed=0, options={"position": start})
    assert play_out(env) == [env.position.stars[0] - 1, env.position.stars[1]]


@every_reward
def test_a_game_that_ends_inside_reset_is_still_paid(reward):
    env = jungle_env.env(layout=NO_CHOICES, reward=reward)
    env.reset(seed=0, options={"position": env.game.new_state()})
    assert play_out(env) == close_to(payoff(reward, (9, 7)))


@every_reward
@every_size
def test_no_legal_game_pays_less_than_a_forfeit(reward, players):
    options = {"players": players, "reward": reward, "on_illegal": "forfeit"}
    env, batch = jungle_env.env(**options), jungle_env.BatchEnv(1, **options)
    env.reset(seed=0)
    batch.reset()
    sums = np.zeros(players)
    while min(env.position.stars) < 2:
        actions = batch.random_actions()
        sums += batch.step(actions).rewards[0]
        env.step(actions[0])
    offender, most = env.position.current_player, env.game.layout.most_stars
    with pytest.warns(RuntimeWarning, match="forfeited"):
        env.step(-1)
        last_rewards = batch.step([-1]).rewards[0]
    assert last_rewards == close_to(list(env.rewards.values()))
    sums += last_rewards
    ends = [[own] + [other] * (players - 1) for own in range(most + 1) for other in (0, most)]
    assert sums[offender] <= min(payoff(reward, stars)[0] for stars in ends) + 1e-4
    if reward == "win":
        assert sums[offender] == close_to(-1 / (players - 1))
        assert sums.sum() == close_to(0)
