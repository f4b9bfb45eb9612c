"""The section "A turn" of docs/reference/rules.md: colours, jokers and crosses."""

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
    WHITE,
    YELLOW,
    Position,
    cells,
    coconuts,
    fountain,
)

LILY, ORCHID = "flower:lily", "flower:orchid"
DOTS, STRIPES = "coconut:dots", "coconut:stripes"
ONE_JOKER = [JOKER, None, None, None, None]


def hand(position):
    return [tuple(token) for token in position.state.hand]


@pytest.mark.parametrize(
    ("table", "colors"),
    [
        ([RED, FLOWER, BANANA, ELEPHANT, RIGHT], {"green", "blue", "purple"}),
        ([LEFT, RIGHT, WHITE, RED, YELLOW], {"pink"}),
        ([RED, JOKER, WHITE, RED, YELLOW], {"green", "blue", "pink", "purple"}),
        (ONE_JOKER, {"blue", "pink", "purple"}),
        ([JOKER, JOKER, None, None, None], {"green", "blue", "pink", "purple"}),
    ],
)
def test_a_player_must_choose_among_the_colours_whose_dice_and_jokers_allow_a_cross(table, colors):
    assert Position(table, current_player=1).legal == {f"color:{color}" for color in colors}


def test_a_colour_is_not_usable_if_no_open_cell_fits_its_dice():
    crossed = [*cells("flower:0"), *cells(("banana:0", "banana:2")), "banana:1:0", "banana:4:0"]
    assert Position([RED, FLOWER, BANANA, ELEPHANT, RIGHT], crossed).legal == {"color:blue"}


def test_a_turn_with_no_usable_colour_is_skipped():
    position = Position(
        [RED, FLOWER, None, None, None], (), [cells("flower:0"), ()], current_player=1
    )
    assert (position.step, position.dice_left) == (("color", 2), [0, 1])


def test_a_green_joker_may_be_any_butterfly_or_flower_on_the_sheet_crossed_or_not():
    position = Position([RED, JOKER, LILY, BANANA, BANANA], cells("flower:1"), layout="patterns")
    roles = [RED, YELLOW, WHITE, LILY, ORCHID, "leave"]
    assert position.play("color:green").legal == {f"joker:{role}" for role in roles}


def test_a_pink_joker_may_be_any_unordered_pair_named_in_the_order_of_matches():
    layout = replace(jungle_env.load_layout("standard"), matches=(("right", "left"),))
    position = Position([LEFT, RIGHT, JOKER, RED, YELLOW], layout=layout).play("color:pink")
    pairs = ["right+right", "right+left", "left+left"]
    assert position.legal == {"joker:leave", *(f"joker:coconut:{pair}" for pair in pairs)}


@pytest.mark.parametrize(("color", "face"), [("blue", ELEPHANT), ("purple", BANANA)])
def test_a_blue_or_purple_joker_has_one_role_and_may_be_left_unless_it_is_needed(color, face):
    with_a_die = Position([face, JOKER, WHITE, RED, YELLOW]).play(f"color:{color}")
    assert with_a_die.legal == {f"joker:{face}", "joker:leave"}
    assert Position(ONE_JOKER, current_player=1).play(f"color:{color}").legal == {f"joker:{face}"}


def test_a_role_is_legal_if_the_jokers_still_to_come_can_make_a_cross_possible():
    position = Position([JOKER, JOKER, BANANA, BANANA, BANANA], cells("flower:0"))
    roles = {f"joker:{role}" for role in (YELLOW, WHITE, FLOWER)}
    assert position.play("color:green").legal == roles
    assert position.play(f"joker:{WHITE}").legal == {f"joker:{FLOWER}"}


def test_a_joker_in_a_useless_role_is_not_spent_and_stays_a_joker():
    position = Position([RED, FLOWER, JOKER, BANANA, BANANA])
    position.play("color:green", f"joker:{WHITE}", "flower:0:0")
    assert position.state.table == (None, None, JOKER, BANANA, BANANA)


def test_a_joker_may_be_left_for_the_others():
    position = Position([BANANA, JOKER, WHITE, RED, YELLOW])
    position.play("color:purple", "joker:leave", "banana:0:0")
    assert (position.step, position.dice_left) == (("color", 1), [1, 2, 3, 4])


def test_the_hand_holds_the_jokers_lowest_die_first_and_then_the_dice_of_the_colour():
    position = Position([LEFT, JOKER, BANANA, JOKER, RIGHT]).play("color:pink")
    position.play("joker:coconut:left+right", "joker:coconut:right+right")
    assert hand(position) == [(1, LEFT), (1, RIGHT), (3, RIGHT), (3, RIGHT), (0, LEFT), (4, RIGHT)]


def test_an_assigned_joker_is_used_before_a_plain_die():
    position = Position([RED, FLOWER, JOKER, BANANA, BANANA])
    position.play("color:green", f"joker:{RED}", "flower:0:0")
    assert position.dice_left == [0, 3, 4]


def test_a_second_butterfly_of_one_kind_is_not_spent():
    position = Position([RED, FLOWER, BANANA, RED, FLOWER])
    assert position.play("color:green", "flower:0:0", "flower:0:2").dice_left == [2, 3]


def test_a_pink_joker_of_which_one_half_is_used_is_spent():
    position = Position([LEFT, JOKER, BANANA, RED, YELLOW])
    assert position.play("color:pink", "joker:coconut:right+right", "coconut").dice_left == [
        2,
        3,
        4,
    ]


def test_a_flower_needs_the_butterfly_of_its_row_and_a_flower_of_its_own_kind():
    position = Position([RED, YELLOW, LILY, BANANA, BANANA], ["flower:0:0"], layout="patterns")
    assert position.play("color:green").legal == {"flower:0:2", "flower:1:1", "flower:1:3"}


def test_a_flower_token_is_used_up_but_a_butterfly_serves_again_and_crossing_must_go_on():
    position = Position([RED, FLOWER, BANANA, FLOWER, BANANA]).play("color:green", "flower:0:3")
    assert hand(position) == [(0, RED), (3, FLOWER)]
    assert position.legal == {"flower:0:0", "flower:0:1", "flower:0:2"}
    assert position.play("flower:0:0").dice_left == [2, 4]


def test_any_bunch_that_fits_the_hand_can_be_crossed_and_takes_its_bananas():
    position = Position([BANANA, BANANA, BANANA, RED, YELLOW]).play("color:purple")
    assert position.legal == set(cells("banana"))
    position.play("banana:3:1")
    assert hand(position) == [(2, BANANA)]
    assert position.legal == {*cells(("banana:0", "banana:2")), "banana:1:0", "banana:4:0"}


def test_bananas_that_fit_no_bunch_stay_on_the_table():
    crossed = cells("banana", but=["banana:3:0", "banana:3:1"])
    position = Position([BANANA, BANANA, BANANA, RED, YELLOW], crossed)
    assert position.play("color:purple", "banana:3:0").dice_left == [2, 3, 4]


def test_each_matching_pair_must_cross_the_next_coconut():
    position = Position([LEFT, RIGHT, BANANA, LEFT, RIGHT], coconuts(3)).play("color:pink")
    for count in (4, 5):
        assert position.legal == {"coconut"}
        assert position.play("coconut").crossed() == set(coconuts(count))


def test_halves_are_not_spent_once_no_coconut_is_open():
    position = Position([LEFT, RIGHT, BANANA, LEFT, RIGHT], coconuts(12))
    assert position.play("color:pink", "coconut").dice_left == [2, 3, 4]


def test_the_pair_used_is_the_first_entry_of_matches_that_the_hand_can_supply():
    position = Position([DOTS, STRIPES, STRIPES, DOTS, BANANA], layout="patterns")
    assert hand(position.play("color:pink", "coconut")) == [(1, STRIPES), (2, STRIPES)]


def test_a_half_that_matches_its_own_kind_still_needs_a_second_half():
    position = Position([DOTS, STRIPES, BANANA, BANANA, BANANA], layout="patterns")
    assert position.legal == {"color:purple"}


def test_the_halves_of_a_joker_may_pair_with_each_other():
    position = Position(ONE_JOKER, current_player=1).play("color:pink")
    assert position.legal == {"joker:coconut:left+right"}
    assert position.play("joker:coconut:left+right", "coconut").crossed(1) == {"coconut:0"}


def test_the_halves_of_a_joker_may_pair_with_two_other_dice():
    position = Position([LEFT, JOKER, BANANA, LEFT, YELLOW])
    position.play("color:pink", "joker:coconut:right+right", "coconut", "coconut")
    assert (position.crossed(), position.dice_left) == (set(coconuts(2)), [2, 4])


def test_every_blue_die_in_the_hand_is_rolled_lowest_first_and_spent():
    position = Position([ELEPHANT, BANANA, JOKER, ELEPHANT, YELLOW])
    position.play("color:blue", "joker:elephant")
    for die in (0, 2, 3):
        assert (position.state.phase, position.state.rolling_die) == ("fountain_roll", die)
        position.roll(LEFT if die else RED)
    assert position.play("fountain:green").dice_left == [1, 4]


def test_the_fountain_roll_does_not_change_the_table():
    table = (ELEPHANT, None, None, None, None)
    position = Position(table, others=[(), ()], current_player=1)
    position.play("color:blue").roll(BANANA).play("fountain:purple")
    assert (position.step, position.state.table) == (("color", 2), table)


def test_only_the_colours_count_in_the_fountain_roll_and_cells_fill_from_the_bottom():
    position = Position([ELEPHANT] * 5).play("color:blue").roll(RED, FLOWER, LEFT, LEFT, ELEPHANT)
    assert position.legal == {"fountain:green", "fountain:blue", "fountain:pink"}
    assert position.play("fountain:green").crossed() == set(fountain(green=2))


def test_a_joker_in_the_fountain_roll_counts_for_every_colour():
    position = Position([ELEPHANT, ELEPHANT, WHITE, RED, YELLOW]).play("color:blue")
    assert len(position.roll(JOKER, BANANA).legal) == 4
    assert position.play("fountain:purple").crossed() == set(fountain(purple=2))


def test_without_wild_fountain_jokers_a_joker_in_the_fountain_roll_counts_for_nothing():
    position = Position([ELEPHANT, ELEPHANT, LILY, DOTS, LILY], layout="patterns")
    assert position.play("color:blue").roll(JOKER, BANANA).legal == {"fountain:purple"}
    assert position.play("fountain:purple").crossed() == set(fountain(purple=1))


def test_a_full_column_cannot_be_chosen_and_a_surplus_is_lost():
    position = Position([ELEPHANT] * 5, fountain(green=2, pink=3)).play("color:blue")
    assert position.roll(RED, FLOWER, WHITE, LEFT, RIGHT).legal == {"fountain:green"}
    assert position.play("fountain:green").crossed() == set(fountain(green=3, pink=3))


def test_a_fountain_roll_that_crosses_nothing_still_spends_its_dice():
    position = Position([ELEPHANT, BANANA, WHITE, RED, YELLOW], fountain(green=3))
    position.play("color:blue").roll(RED)
    assert (position.step, position.dice_left) == (("color", 1), [1, 2, 3, 4])
