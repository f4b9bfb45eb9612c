"""The built-in bots, against their definitions and the game's known statistics."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import jungle_eval
from generated_layouts import COLORS, generated_layout, shipped_layout
from jungle_agents import load
from jungle_env import Game, JungleError
from jungle_env.layouts.loading import layout_from_dict
from positions import (
    BANANA,
    FLOWER,
    JOKER,
    LEFT,
    RED,
    RIGHT,
    USELESS,
    YELLOW,
    Position,
    cells,
    coconuts,
    fountain,
)

BOTS = ("random", "greedy", "heuristic")


def decisions(state, agent, rng, rounds=200):
    """Plays the state out, and yields it before each choice. An illegal action raises."""
    while not state.is_terminal and state.round <= rounds:
        legal = state.legal_actions()
        if state.is_chance or len(legal) == 1:
            state.apply(rng.choice(legal))
        else:
            yield state
            state.apply(agent.act(state))


def best_actions(root):
    """Expectimax to the end of the turn, over every face of every die of a fountain roll."""
    player, known = root.current_player, {}

    def after(state, action):
        state = state.clone()
        state.apply(action)
        if state.is_terminal or (state.turn_player, state.round) != (player, root.round):
            return 100 * state.stars[player] + len(state.sheet(player))
        if (key := state.observation(player).tobytes()) not in known:
            values = [after(state, action) for action in state.legal_actions()]
            known[key] = sum(values) / len(values) if state.is_chance else max(values)
        return known[key]

    values = {action: after(root, action) for action in root.legal_actions()}
    return {action for action, value in values.items() if value > max(values.values()) - 1e-7}


def generated_game(seed, players):
    return Game(players, layout_from_dict(generated_layout(seed), "generated"))


@pytest.mark.parametrize(
    ("layout", "players"),
    [("standard", 2), ("patterns", 3), (0, 4), (2, 2), (7, 2), (8, 2), (13, 2)],
)
def test_greedy_plays_exactly_the_actions_of_the_highest_expected_value(layout, players):
    game = Game(players, layout) if isinstance(layout, str) else generated_game(layout, players)
    greedy, checked = load("greedy", game), 0
    bot, rng = load("random", game), random.Random(1)
    while checked < 100:
        for state in decisions(game.new_state(), bot, rng, rounds=30):
            if state.phase != "reroll":
                best = best_actions(state)
                assert {greedy.act(state) for _ in range(20 * len(best))} == best, state.to_json()
                checked += 1


def test_greedy_breaks_ties_evenly():
    position = Position([RED, FLOWER, LEFT, RED, YELLOW]).play("color:green")
    greedy = load("greedy", position.game)
    counts = Counter(greedy.act(position.state) for _ in range(2000))
    assert set(counts) == best_actions(position.state)
    assert len(counts) == 8
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_greedy_always_rerolls():
    position = Position(USELESS)
    assert position.legal == {"reroll", "pass"}
    played = {load("greedy", position.game, seed).act(position.state) for seed in range(30)}
    assert played == {position.game.action_id("reroll")}


def test_random_is_uniform_among_the_legal_actions():
    position = Position([JOKER] * 5).play("color:green")
    bot = load("random", position.game)
    counts = Counter(bot.act(position.state) for _ in range(4000))
    assert sorted(counts) == position.state.legal_actions()
    assert chisquare(list(counts.values())).pvalue > 0.001


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.integers(2, 4))
def test_bots_play_legally_on_any_layout(seed, players):
    game = generated_game(seed, players)
    for name in BOTS:
        bot = load(name, game, seed)
        for state in decisions(game.new_state(), bot, random.Random(seed), rounds=12):
            assert bot.act(state) in state.legal_actions()


@pytest.mark.parametrize("name", BOTS)
def test_a_full_size_sheet_of_nothing_but_bonuses_is_played_to_its_end(name):
    document = shipped_layout("standard")
    for row in document["green"]["rows"]:
        row.update(flowers=["hibiscus"] * 8, between=["green", "purple:5"] * 3 + ["green"])
    document["blue"]["columns"] = {color: ["green", "purple:5", "blue"] for color in COLORS}
    document["pink"]["coconuts"] = ["green"] * 8
    document["purple"]["crates"] = [{"bunches": [1, 1], "prize": "green"}] * 10
    game = Game(2, layout_from_dict(document, "bonuses"))
    assert len(game.layout.cells) == 64
    state = game.new_state()
    assert sum(1 for _ in decisions(state, load(name, game), random.Random(0))) > 10
    assert state.is_terminal


def test_heuristic_beats_greedy_clearly():
    assert jungle_eval.score("heuristic", "greedy", games=2000).low > 0.58


def test_heuristic_ends_the_game_only_when_it_would_win():
    def choice(name, rival):
        position = Position([LEFT, RIGHT, BANANA, RED, YELLOW], coconuts(12), [rival])
        return position.game.action_names[load(name, position.game).act(position.state)]

    far_ahead = cells("flower", but=["flower:1:3"]) + fountain(3, 3, 2, 2)
    assert choice("greedy", far_ahead) == choice("heuristic", []) == "color:pink"
    assert choice("heuristic", far_ahead) == "color:purple"


@pytest.mark.parametrize(
    ("name", "players", "rounds", "stars", "ties", "first_seat", "endings"),
    [
        ("random", 2, 27.4, 10.2, 0.09, 0.51, (0.16, 0.44, 0.08, 0.35)),
        ("greedy", 2, 18.9, 10.5, 0.09, 0.53, (0.36, 0.27, 0.24, 0.17)),
        ("greedy", 4, 23.2, 9.2, 0.16, 0.28, (0.21, 0.55, 0.12, 0.17)),
    ],
)
def test_game_statistics_agree_with_an_independent_prototype(
    name, players, rounds, stars, ties, first_seat, endings
):
    game, rng, rows = Game(players), random.Random(0), []
    bot, big_stars = load(name, game), game.layout.big_star_cells
    for _ in range(800):
        state = game.new_state()
        for _ in decisions(state, bot, rng):
            pass
        won = np.array(state.stars) == max(state.stars)
        sheets = [set(state.sheet(seat)) for seat in range(players)]
        ended = [any(sheet.issuperset(big_stars[color]) for sheet in sheets) for color in COLORS]
        rows.append([state.round, np.mean(state.stars), won.sum() > 1, won[0] / won.sum(), *ended])
    rounding = np.array([0.05] * 2 + [0.005] * 6)
    allowed = 3 * np.std(rows, axis=0) / len(rows) ** 0.5 + rounding
    means = np.mean(rows, axis=0)
    assert (abs(means - [rounds, stars, ties, first_seat, *endings]) < allowed).all(), means


@pytest.mark.parametrize("name", BOTS)
def test_bots_leave_the_state_and_the_global_generators_alone(name):
    before, game = pickle.dumps((random.getstate(), np.random.get_state())), Game()
    bot = load(name, game)
    for state in decisions(game.new_state(), bot, random.Random(0)):
        copy = state.clone()
        bot.act(state)
        assert state == copy
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


def test_a_seed_fixes_a_bots_choices():
    position = Position([JOKER] * 5)

    def choices(bot):
        return [bot.act(position.state) for _ in range(30)]

    bot = load("random", position.game, seed=1)
    first = choices(bot)
    bot.reset(1)
    assert choices(bot) == first != choices(load("random", position.game, seed=2))


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (Game().new_state(), "die is to be rolled"),
        (Game(3).new_state(), "made for"),
        ([0], "acts on a State"),
    ],
)
def test_a_bot_refuses_what_is_not_a_decision_in_its_game(state, message):
    with pytest.raises(JungleError, match=message):
        load("greedy", Game()).act(state)
