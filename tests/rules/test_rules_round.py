"""The sections "A round" and "End and score" of docs/reference/rules.md."""

from dataclasses import replace

import pytest

import jungle_env
from positions import (
    BANANA,
    ELEPHANT,
    FLOWER,
    JOKER,
    LEFT,
    RED,
    RIGHT,
    USELESS,
    WHITE,
    YELLOW,
    Position,
    cells,
    coconuts,
    fountain,
)

ENDS_AT_ONCE = replace(jungle_env.load_layout("standard"), finish_round=False)
PAIR_AND_BANANA = [LEFT, RIGHT, BANANA, RED, YELLOW]


def test_player_0_starts_round_1_with_empty_sheets():
    state = jungle_env.Game(players=3).new_state()
    assert (state.round, state.active_player, state.phase) == (1, 0, "roll")
    assert [state.sheet(player) for player in range(3)] == [(), (), ()]


def test_five_dice_are_rolled_lowest_first_with_six_outcomes_each_and_form_the_table():
    state = jungle_env.Game().new_state()
    for die in range(5):
        assert (state.is_chance, state.rolling_die, state.current_player) == (True, die, None)
        assert list(state.legal_actions()) == [0, 1, 2, 3, 4, 5]
        state.apply(die)
    assert state.table == (RED, FLOWER, RIGHT, BANANA, ELEPHANT)


def test_a_decision_with_one_legal_action_is_still_a_step():
    position = Position([BANANA, YELLOW, WHITE, RED, YELLOW])
    assert (position.step, position.legal) == (("color", 0), {"color:purple"})


def test_an_active_player_with_no_usable_colour_may_reroll_or_pass():
    position = Position().roll(*USELESS)
    assert (position.step, position.legal) == (("reroll", 0), {"reroll", "pass"})


def test_a_reroll_rolls_all_five_dice_again():
    position = Position().roll(*USELESS).play("reroll").roll(*[BANANA] * 5)
    assert (position.step, position.state.table) == (("color", 0), (BANANA,) * 5)


def test_the_reroll_is_offered_once_in_each_round():
    position = Position().roll(*USELESS).play("reroll").roll(*USELESS)
    assert (position.state.round, position.state.phase) == (2, "roll")
    assert position.roll(*USELESS).step == ("reroll", 1)


def test_after_a_pass_the_others_get_all_five_dice():
    table = [RED, FLOWER, LEFT, RED, FLOWER]
    position = Position(crossed=cells("flower:0")).roll(*table).play("pass")
    assert (position.step, list(position.state.table)) == (("color", 1), table)


def test_blue_rules_out_the_reroll_even_if_its_roll_crosses_nothing():
    position = Position(crossed=fountain(green=3)).roll(ELEPHANT, *USELESS[1:])
    assert position.legal == {"color:blue"}
    assert position.play("color:blue").roll(RED).crossed() == set(fountain(green=3))


def test_the_dice_that_the_active_player_spends_leave_the_table():
    position = Position(PAIR_AND_BANANA).play("color:pink", "coconut")
    assert position.state.table == (None, None, BANANA, RED, YELLOW)


def test_the_others_follow_in_seat_order_with_the_same_dice_and_see_earlier_choices():
    position = Position(PAIR_AND_BANANA, others=[(), (), ()], active_player=2)
    position.play("color:pink", "coconut")
    for player in (3, 0, 1):
        assert (position.step, position.dice_left) == (("color", player), [2, 3, 4])
        assert position.play("color:purple", "banana:0:0").crossed(player) == {"banana:0:0"}
    assert (position.state.phase, position.state.active_player) == ("roll", 3)


def test_the_others_get_no_reroll_and_the_next_seat_starts_the_next_round():
    state = Position([BANANA, *USELESS[1:]]).play("color:purple", "banana:0:0").state
    assert (state.phase, state.round, state.active_player) == ("roll", 2, 1)


def test_the_first_seat_is_active_after_the_last():
    position = Position(others=[(), ()], active_player=2).roll(*USELESS).play("pass")
    assert position.state.active_player == 0


@pytest.mark.parametrize("layout", ["standard", ENDS_AT_ONCE], ids=["finish_round", "at once"])
def test_the_others_finish_the_round_when_the_active_player_gets_a_big_star(layout):
    position = Position(PAIR_AND_BANANA, coconuts(12), layout=layout).play("color:pink", "coconut")
    assert position.step == ("color", 1)
    assert position.play("color:purple", "banana:0:0").state.is_terminal


def test_the_round_is_finished_when_another_player_gets_a_big_star():
    position = Position(PAIR_AND_BANANA, others=[coconuts(12), ()], current_player=1)
    assert position.play("color:pink", "coconut").step == ("color", 2)
    assert position.play("color:pink", "coconut").state.is_terminal


def test_without_finish_round_the_big_star_of_another_player_ends_the_game_at_once():
    position = Position(
        PAIR_AND_BANANA, others=[coconuts(12), ()], layout=ENDS_AT_ONCE, current_player=1
    )
    assert position.play("color:pink", "coconut").state.is_terminal


def test_without_finish_round_the_round_goes_on_if_the_active_player_has_a_big_star_too():
    last_bunch_open = cells("banana", but=["banana:1:0"])
    position = Position(PAIR_AND_BANANA, last_bunch_open, [coconuts(12), ()], ENDS_AT_ONCE)
    position.play("color:purple", "banana:1:0", "color:pink", "coconut")
    assert position.step == ("color", 2)


def test_a_turn_that_ends_the_game_is_played_to_its_end_with_its_bonuses():
    sheets = [cells("banana", but=["banana:0:0"]), ()]
    position = Position(PAIR_AND_BANANA, others=sheets, layout=ENDS_AT_ONCE, current_player=1)
    assert position.play("color:purple", "banana:0:0").step == ("bonus", 1)
    assert position.play("coconut").state.is_terminal


@pytest.mark.parametrize(
    ("crossed", "table", "actions", "stars"),
    [
        (cells("flower")[1:], [RED, FLOWER], ["color:green", "flower:0:0"], 5 + 1),
        (coconuts(12), [LEFT, RIGHT], ["color:pink", "coconut"], 5 + 1),
        (cells("banana", but=["banana:1:0"]), [BANANA, None], ["color:purple", "banana:1:0"], 4),
        (fountain(2, 3, 3, 3), [ELEPHANT, None], ["color:blue", 0, "fountain:green"], 5 + 1),
    ],
    ids=["flowers", "coconuts", "bunches", "fountain"],
)
def test_a_finished_category_is_a_big_star_that_counts_as_one_and_ends_the_game(
    crossed, table, actions, stars
):
    state = (
        Position([*table, None, None, None], (), [crossed], current_player=1).play(*actions).state
    )
    assert (state.is_terminal, state.stars) == (True, (0, stars))
    assert (state.current_player, list(state.legal_actions())) == (None, [])


def test_the_big_star_of_the_fountain_needs_no_cell_above_the_third():
    position = Position(
        [ELEPHANT, None, None, None, None], (), [fountain(2, 3, 3, 3)], "patterns", current_player=1
    )
    assert position.play("color:blue").roll(RED).play("fountain:green").state.is_terminal


def test_each_of_the_two_bottom_fountain_rows_earns_its_own_star():
    assert Position(None, fountain(1, 1, 1, 1), [fountain(2, 2, 2, 2)]).state.stars == (1, 2)


def test_the_highest_score_wins_whoever_ends_the_game():
    leader = [*coconuts(12), *fountain(2, 2, 2, 2)]
    position = Position(PAIR_AND_BANANA, leader, [coconuts(12)], current_player=1)
    state = position.play("color:pink", "coconut").state
    assert (state.stars, state.returns) == ((7, 6), (1, -1))


def test_equal_highest_scores_share_the_win():
    position = Position([LEFT, RIGHT, JOKER, RED, YELLOW], (), [coconuts(12)] * 2, current_player=1)
    state = position.play(*["color:pink", "joker:leave", "coconut"] * 2).state
    assert (state.stars, state.returns) == ((0, 6, 6), (-0.5, 0.25, 0.25))


def test_a_game_has_no_longest_length():
    position = Position()
    for _ in range(300):
        position.roll(*USELESS).play("pass")
    assert (position.state.round, position.state.is_terminal) == (301, False)
