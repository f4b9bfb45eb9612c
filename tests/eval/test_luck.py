"""Splitting the changes of the win chances into luck, decisions and what is left unexplained."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_agents import win_chances
from jungle_agents.judges.chances import load_judge
from jungle_env import Game, Record
from jungle_eval.costs.account import Account, Totals
from jungle_eval.costs.luck import weigh_roll

MINI = Game(2, "mini")


def random_steps(game, seed, most=10_000):
    state, rng, steps = game.new_state(), np.random.default_rng(seed), []
    while not state.is_terminal and len(steps) < most:
        steps.append(int(rng.integers(6) if state.is_chance else rng.choice(state.legal_actions())))
        state.apply(steps[-1])
    return steps


def account_of(record, judge="perfect", threshold=0):
    return Account(record, load_judge(judge, record.game), threshold)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32), most=st.integers(0, 150))
def test_an_exact_judge_leaves_nothing_unexplained_wherever_a_record_stops(seed, most):
    record = Record(MINI, random_steps(MINI, seed, most))
    account = account_of(record)
    for frame in range(len(account.decisions)):
        assert account.unexplained(frame) == pytest.approx(0, abs=1e-5)
    given_away = [0, 0]
    for state, step in zip(record.positions(), record.steps, strict=False):
        if isinstance(step, str):
            chances = win_chances(state, "perfect")
            given_away[state.current_player] += max(chances.values())
            given_away[state.current_player] -= chances[MINI.action_id(step)]
    for seat in (0, 1):
        totals = account.totals(seat)
        assert totals.own_decisions == pytest.approx(-given_away[seat], abs=1e-5)
        assert totals.rival_decisions == pytest.approx(given_away[1 - seat], abs=1e-5)
        assert sum(totals[:-1]) == pytest.approx(totals.end)


def test_luck_is_the_chance_after_a_roll_less_its_mean_over_all_7776_rolls():
    judge, chances = load_judge("perfect", MINI), {}
    for faces in product(range(6), repeat=5):
        state = MINI.new_state()
        for face in faces:
            state.apply(face)
        chances[faces] = max(win_chances(state, "perfect").values())
    mean = np.mean(list(chances.values()))
    for faces in min(chances, key=chances.get), max(chances, key=chances.get):
        roll = weigh_roll(judge, MINI.new_state(), faces)
        assert roll.expected == pytest.approx([mean, 1 - mean], abs=1e-6)
        assert roll.luck[0] == pytest.approx(chances[faces] - mean, abs=1e-6)
        assert abs(roll.luck[0]) > 0.02


def test_luck_averages_zero_even_for_a_poor_judge():
    game = Game()
    judge = load_judge("mcts", game)
    lucks = [weigh_roll(judge, game.new_state(), [face]).luck[0] for face in range(6)]
    assert sum(lucks) == pytest.approx(0, abs=1e-9)
    assert np.ptp(lucks) > 0


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_inexact_judge_keeps_small_costs_apart_and_owns_up_to_the_rest(players):
    game = Game(players)
    account = account_of(Record(game, random_steps(game, 1, most=24)), "expert-v2", 0.025)
    costs = np.array([one.cost if one else 0 for one in account.decisions])
    assert ((costs > 0) & (costs <= 0.025)).any() and (costs > 0.025).any()
    seats = [one.seat if one else 0 for one in account.decisions]
    assert account.effects[range(len(seats)), seats] == pytest.approx(-costs, abs=1e-5)
    assert account.is_small.tolist() == ((costs > 0) & (costs <= 0.025)).tolist()
    totals = np.array([account.totals(seat) for seat in range(players)])
    parts = Totals(*totals.T)
    assert totals[:, :-1].sum(axis=1) == pytest.approx(parts.end)
    assert parts.own_decisions.sum() == pytest.approx(-costs[costs > 0.025].sum(), abs=1e-5)
    assert [parts.start.sum(), parts.luck.sum(), parts.end.sum()] == pytest.approx([1, 0, 1])
    if players == 2:
        signed = np.where(seats, costs, -costs)
        assert parts.small_costs[0] == pytest.approx(signed[costs <= 0.025].sum(), abs=1e-5)
    assert np.abs(parts.unexplained).max() > 0.001


def test_a_game_ends_in_its_shares_of_the_win_also_after_a_tie_or_a_forfeit():
    games = [Record(MINI, random_steps(MINI, seed)) for seed in range(40)]
    tie = next(game for game in games if game.stars[0] == game.stars[1])
    won = next(game for game in games if game.stars[0] > game.stars[1])
    forfeit = Record(MINI, won.steps[:5], ("a", "b"), forfeited=0)
    for record, share in (tie, 0.5), (won, 1), (forfeit, 0):
        totals = account_of(record).totals(0)
        assert [totals.end, totals.unexplained] == pytest.approx([share, 0], abs=1e-5)


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 1), st.lists(st.floats(-1, 1), min_size=4, max_size=4))
def test_rounded_totals_still_add_up_and_nothing_stays_nothing(start, changes):
    totals = Totals(start, *changes, 0, start + sum(changes))
    shown = Totals(*totals.in_thousandths())
    assert sum(shown[:-1]) == shown.end
    assert shown == pytest.approx(1000 * np.array(totals), abs=1.5)
    assert shown.unexplained == 0
