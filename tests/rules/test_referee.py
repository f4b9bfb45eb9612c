"""The compiled rules agree with the literal referee at every step of random games."""

import random

import pytest

import jungle_env
from generated_layouts import generated_layout, shipped_layout, with_short_columns
from jungle_env.layouts.loading import layout_from_dict
from referee import BONUS_ORDER, Referee

SEEDS = range(42)
# Some generated dice seldom allow a cross.
MOST_ROUNDS = 60


def view_of_state(game, state, players):
    legal = list(state.legal_actions())
    assert legal == sorted(legal)
    return {
        "phase": state.phase,
        "mover": (state.current_player, state.rolling_die),
        "legal": legal if state.is_chance else sorted(game.action_names[id_] for id_ in legal),
        "over": state.is_terminal,
        "round": (state.round, state.active_player),
        "table": list(state.table),
        "hand": [tuple(token) for token in state.hand],
        "bonuses": (state.bonus, list(state.waiting_bonuses)),
        "sheets": [set(state.sheet(player)) for player in range(players)],
        "stars": state.stars,
    }


def view_of_referee(referee):
    return {
        "phase": referee.step.phase,
        "mover": (referee.step.player, referee.step.die),
        "legal": list(referee.step.legal),
        "over": referee.step.phase == "over",
        "round": (referee.round, referee.active),
        "table": referee.table,
        "hand": referee.hand,
        "bonuses": (referee.bonus, sorted(referee.waiting, key=BONUS_ORDER.index)),
        "sheets": [sheet.crossed for sheet in referee.sheets],
        "stars": referee.stars,
    }


def compare_a_random_game(document, players, seed):
    game = jungle_env.Game(players=players, layout=layout_from_dict(document, "test"))
    state, referee, rng = game.new_state(), Referee(document, players), random.Random(seed)
    while True:
        assert view_of_state(game, state, players) == view_of_referee(referee)
        restored = game.state_from_json(state.to_json())
        assert restored == state
        if state.is_terminal or state.round > MOST_ROUNDS:
            return state
        # Playing on from the copy also shows that the JSON holds all that matters.
        state = restored
        action = rng.choice(referee.step.legal)
        state.apply(action)
        referee.apply(action)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("name", ["standard", "patterns", "mini"])
def test_the_rules_agree_with_the_referee_on_a_shipped_layout(name, players):
    for seed in range(2):
        assert compare_a_random_game(shipped_layout(name), players, seed).is_terminal


@pytest.mark.parametrize("seed", SEEDS)
def test_the_rules_agree_with_the_referee_on_a_generated_layout(seed):
    compare_a_random_game(generated_layout(seed), players=2 + seed % 3, seed=seed)


@pytest.mark.parametrize("seed", range(14))
def test_the_rules_agree_with_the_referee_on_short_fountain_columns(seed):
    compare_a_random_game(with_short_columns(seed), players=2 + seed % 3, seed=seed)


def test_the_generated_layouts_reach_the_corners_of_the_format():
    layouts = [layout_from_dict(generated_layout(seed), "test") for seed in SEEDS]
    assert {15, 64} <= {len(layout.cells) for layout in layouts}
    assert len({(layout.finish_round, layout.wild_fountain_jokers) for layout in layouts}) == 4
    assert max(len(jungle_env.Game(layout=layout).action_names) for layout in layouts) > 256
    assert {a == b for layout in layouts for a, b in layout.matches} == {True, False}
    assert any(len({row.butterfly for row in each.rows}) < len(each.rows) for each in layouts)
    assert any(len({len(row.flowers) for row in each.rows}) > 1 for each in layouts)
