"""The section "Prizes and bonuses" of docs/reference/rules.md."""

from dataclasses import replace

import pytest

import jungle_env
from positions import (
    BANANA,
    ELEPHANT,
    FLOWER,
    LEFT,
    RED,
    RIGHT,
    YELLOW,
    Position,
    cells,
    coconuts,
    fountain,
)

STANDARD = jungle_env.load_layout("standard")
SINGLE_BANANAS = {*cells(("banana:0", "banana:2")), "banana:1:0", "banana:4:0"}


def winning(*bonuses, crossed=()):
    """Player 0 has just won these bonuses at once, with no dice left to help."""
    column = (*bonuses, "", "", "")
    layout = replace(STANDARD, columns=(STANDARD.columns[0], column, *STANDARD.columns[2:]))
    position = Position([ELEPHANT] * 5, crossed, layout=layout).play("color:blue")
    position.roll(*[ELEPHANT] * len(bonuses), *[BANANA] * (5 - len(bonuses)))
    return position.play("fountain:blue")


def test_a_prize_is_won_when_the_last_of_its_cells_is_crossed():
    position = Position([RED, FLOWER, BANANA, FLOWER, BANANA]).play("color:green", "flower:0:1")
    assert position.state.stars == (0, 0)
    assert position.play("flower:0:0").state.stars == (1, 0)


def test_one_cross_can_win_prizes_beside_it_and_below_it():
    table = [RED, BANANA, "flower:lily", BANANA, BANANA]
    position = Position(table, ["flower:0:3", "flower:1:2"], layout="patterns")
    state = position.play("color:green", "flower:0:2").state
    assert (state.stars, state.bonus) == ((1, 0), "blue")


def test_a_prize_is_won_only_once():
    position = Position([BANANA, RIGHT, BANANA, RED, YELLOW], cells("banana:0"))
    assert position.play("color:purple", "banana:3:0").state.bonus is None


def test_a_bonus_waits_until_the_crosses_from_the_dice_are_done():
    position = Position([LEFT, RIGHT, BANANA, LEFT, RIGHT], coconuts(2))
    state = position.play("color:pink", "coconut").state
    assert (state.phase, state.bonus, state.waiting_bonuses) == ("cross", None, ("green",))
    position.play("coconut")
    assert (state.phase, state.bonus, state.waiting_bonuses) == ("bonus", "green", ())


def test_bonuses_are_optional_and_come_as_green_blue_pink_and_purple_from_the_smallest():
    position = winning("purple:3", "pink", "purple:1", "blue", "green")
    for bonus in ("green", "blue", "pink", "purple:1", "purple:3"):
        assert (position.step, position.state.bonus) == (("bonus", 0), bonus)
        position.play("pass")
    assert (position.state.round, position.crossed()) == (2, set(fountain(blue=5)))


def test_a_bonus_won_by_a_bonus_takes_its_place_in_the_order():
    position = winning("pink", "purple:1", crossed=coconuts(2)).play("coconut")
    assert (position.state.bonus, position.state.waiting_bonuses) == ("green", ("purple:1",))


def test_a_bonus_won_by_a_bonus_waits_until_that_one_is_finished():
    position = winning("purple:2", crossed=["banana:0:0"]).play("banana:0:1")
    assert position.legal == SINGLE_BANANAS - set(cells("banana:0")) | {"pass"}
    assert position.play("banana:2:0").state.bonus == "pink"


def test_a_green_bonus_crosses_one_open_flower_with_no_butterfly():
    position = winning("green", crossed=["flower:0:0"])
    assert position.legal == {*cells("flower", but=["flower:0:0"]), "pass"}
    assert position.play("flower:2:3").state.round == 2
    assert "flower:2:3" in position.crossed()


def test_a_blue_bonus_crosses_the_next_cell_of_a_column_with_room_with_no_roll():
    position = winning("blue", crossed=fountain(green=2, pink=3))
    assert position.legal == {"fountain:green", "fountain:blue", "fountain:purple", "pass"}
    assert position.play("fountain:purple").crossed() == set(fountain(2, 1, 3, 1))


def test_a_pink_bonus_crosses_the_next_coconut_with_no_halves():
    position = winning("pink", crossed=coconuts(3))
    assert position.legal == {"coconut", "pass"}
    assert position.play("coconut").crossed() == {*coconuts(4), *fountain(blue=1)}


def test_a_purple_bonus_can_be_split_while_a_bunch_fits_what_remains():
    position = winning("purple:3")
    assert position.legal == {*cells("banana"), "pass"}
    assert position.play("banana:3:0").legal == {*SINGLE_BANANAS, "pass"}
    assert position.play("banana:2:0").state.round == 2


def test_a_pass_gives_up_what_remains_of_a_purple_bonus():
    position = winning("purple:3").play("banana:2:0", "pass")
    assert (position.state.round, position.crossed()) == (2, {"banana:2:0", *fountain(blue=1)})


def test_two_purple_bonuses_are_never_pooled():
    position = winning("purple:1", "purple:1")
    assert position.legal == {*SINGLE_BANANAS, "pass"}
    assert position.play("pass").legal == {*SINGLE_BANANAS, "pass"}


@pytest.mark.parametrize(
    ("bonuses", "crossed", "actions"),
    [
        (["purple:1"], SINGLE_BANANAS, []),
        (["pink", "pink"], coconuts(12), ["coconut"]),
        (["green", "green"], cells("flower")[1:], ["flower:0:0"]),
    ],
)
def test_a_bonus_that_allows_no_cross_is_lost_without_a_decision(bonuses, crossed, actions):
    state = winning(*bonuses, crossed=crossed).play(*actions).state
    assert (state.current_player, state.bonus, state.waiting_bonuses) == (None, None, ())
