"""Ratings, methods and habits, against other libraries and known truths."""

import math
from dataclasses import replace

import choix
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import simulation
from jungle_env import Game, JungleError
from jungle_eval import tournament
from jungle_eval.runner.chunks import play_chunk
from jungle_eval.runner.entrants import enter
from jungle_eval.runner.plan import Plan, one_among_copies, round_robin
from jungle_eval.runner.tally import Tally, count
from jungle_eval.tournaments.summary import summarize

ELO = 400 / math.log(10)


def simulated(elos, players=2, blocks=100, agents=None):
    plan = simulation.made_up_plan(agents or ["random"] * len(elos), players, blocks)
    return simulation.simulate(plan, elos, np.random.default_rng(1))


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.integers(-2000, 2000), min_size=2, max_size=5), st.integers(2, 4))
def test_ratings_agree_with_choix(elos, players):
    results = simulated(elos, players, blocks=20)
    place = {agent.label: at for at, agent in enumerate(results.agents)}
    wins = (1 - np.eye(len(elos))) / (2 * (len(elos) - 1))  # the one made-up tie
    for pair in results.pairs:
        wins[place[pair.a], place[pair.b]] += pair.games * pair.score
        wins[place[pair.b], place[pair.a]] += pair.games * (1 - pair.score)
    expected = ELO * choix.ilsr_pairwise_dense(wins, max_iter=5000, tol=1e-10)
    found = [agent.rating.elo for agent in results.agents]
    assert found == pytest.approx(expected - expected[-1], abs=0.01)


def test_an_agent_that_wins_or_loses_every_game_has_a_finite_rating_with_an_open_bound():
    best, worst, middling, _ = (agent.rating for agent in simulated([9000, -9000, 0, 0]).agents)
    assert best.high is worst.low is None
    assert worst.elo < worst.high < middling.low < middling.high < best.low < best.elo < 2000


@pytest.mark.parametrize(("elos", "players"), [((0, 0), 2), ((0, 0, 0), 3), ((-800, 50, 0), 2)])
def test_rating_intervals_cover_the_truth(elos, players):
    coverage = simulation.rating_coverage(elos, players, 100, 400)
    assert 0.93 <= coverage <= (1 if any(elos) else 0.97)


def test_intervals_of_three_seeds_cover_the_truth():
    score, rating = simulation.method_coverage((3, 1), 0, 100, 300, 400)
    assert 0.93 <= score <= 0.97
    assert 0.93 <= rating < 0.99


def test_with_many_games_a_method_has_students_interval_over_its_seeds():
    results = simulated(
        [-60, 10, 70, 0], blocks=40_000, agents={"m": ["random"] * 3, "o": "random"}
    )
    method = results.method("m")
    scores = [results.pair(seed, "o").score for seed in method.seeds]
    elos = [results.agent(seed).rating.elo for seed in method.seeds]
    for found, values in (method.against[0], scores), (method.rating, elos):
        expected = stats.ttest_1samp(values, 0).confidence_interval()
        assert (found.low, found.high) == pytest.approx(expected, rel=0.005)


def test_seeds_that_all_win_every_game_leave_some_doubt():
    results = simulated([9000, 9000, 0], agents={"m": ["random"] * 2, "o": "random"})
    assert results.method("m").against[0].low == pytest.approx(0.025 ** (1 / 100))


def test_a_repeated_label_makes_a_method_and_a_repeated_name_does_not():
    results = tournament(["m=random", "random", "m=greedy", "random", "m #2=random"], games=2)
    assert [agent.label for agent in results.agents] == [
        "m #1",
        "random",
        "m #3",
        "random #2",
        "m #2",
    ]
    assert [(method.label, method.seeds) for method in results.methods] == [("m", ("m #1", "m #3"))]
    with pytest.raises(JungleError, match="has no agents"):
        tournament({"m": [], "other": "random"})


def test_ratings_are_anchored_on_greedy_and_ignore_the_order_of_the_games(monkeypatch):
    monkeypatch.setattr("jungle_eval.runner.plan.CHUNK_GAMES", 60)
    game = Game()
    plan = Plan(
        game, enter(["greedy", "heuristic", "random"], game), *round_robin(3, 2), 80, 0, 200
    )
    tallies = [count(plan, play_chunk(plan, chunk)) for chunk in range(plan.chunks)]
    one, other = (
        summarize(plan, sum(tallies[::step], Tally()), [None] * 3, None) for step in (1, -1)
    )
    assert one == other
    assert one.agent("random").rating.high < one.agent("greedy").rating.elo == 0


def test_agents_that_never_meet_have_ratings_but_no_pair():
    game, orders = Game(3), one_among_copies(3)[1]
    entrants = enter(["greedy", "heuristic", "random"], game)
    plan = Plan(game, entrants, np.array([[1, 0], [1, 2]]), orders, 300, 0, 200)
    tally = sum((count(plan, play_chunk(plan, chunk)) for chunk in range(plan.chunks)), Tally())
    results = summarize(replace(plan, protocol="v1"), tally, [None] * 3, None)
    assert results.pair("heuristic", "greedy").low > 0.5
    assert results.agent("random").rating.high < 0
    with pytest.raises(JungleError, match="did not meet"):
        results.pair("greedy", "random")


@pytest.mark.parametrize(("players", "layout", "cut"), [(2, "standard", 200), (4, "patterns", 25)])
def test_habits_seats_and_lengths_agree_with_the_games(players, layout, cut):
    game = Game(players, layout)
    plan = Plan(game, enter(["greedy", "random"], game), *round_robin(2, players), 56, 0, cut)
    games, seatings = play_chunk(plan, 0), np.tile(plan.seatings, (plan.blocks, 1))
    results = tournament(["greedy", "random"], 56, players, layout, max_rounds=cut)
    assert [seat.score for seat in results.seats] == pytest.approx(games.win_shares.mean(axis=0))
    assert list(results.length.counts) == np.bincount(games.rounds).tolist()
    assert results.length.rounds == pytest.approx(games.rounds.mean())
    pink = [game.layout.cells.index(cell) for cell in game.layout.cells_by_color["pink"]]
    for number, agent in enumerate(results.agents):
        own, habits = seatings == number, agent.habits
        assert sum(habits.stars.values()) == pytest.approx(games.stars[own].mean())
        assert habits.colors["blue"] == games.colors[own][:, 1].sum() / games.colors[own].sum()
        assert sum(habits.endings.values()) == pytest.approx(1)
        all_coconuts = (games.sheets[own][:, None] >> pink & 1).all(axis=1).mean()
        assert all_coconuts / 4 <= habits.endings["pink"] <= all_coconuts + 1e-9
