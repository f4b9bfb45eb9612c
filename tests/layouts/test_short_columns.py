"""Fountain columns of one or two cells."""

from dataclasses import replace

import pytest

from jungle_env import Game, LayoutError, load_layout, random_layout
from jungle_env.layout import Crate, Row

MINI = load_layout("mini")
UNEVEN = replace(MINI, columns=tuple(("",) * height for height in (1, 2, 3, 4)))


def test_the_top_cell_of_a_short_column_takes_the_place_of_its_third():
    tops = ("fountain:green:0", "fountain:blue:1", "fountain:pink:2", "fountain:purple:2")
    assert UNEVEN.big_star_cells["blue"] == tops
    text = " ".join(str(Game(2, UNEVEN).new_state()).split())
    assert "(blue): 9 more for the big star" in text
    assert "cell 3 of all four columns (or the last of a shorter one)" in text


def test_a_row_prize_above_a_short_column_is_refused():
    with pytest.raises(LayoutError, match=r"row_prizes\[1\]: .*the green column ends at 0"):
        load_layout(replace(UNEVEN, row_prizes=("star", "star")))


def test_a_layout_with_short_columns_can_be_shuffled():
    assert list(map(len, random_layout(1, like=UNEVEN).columns)) == [1, 2, 3, 4]


def test_the_last_of_52_flowers_and_bunches_can_be_crossed_and_53_are_refused():
    def with_bunches(count):
        return replace(
            MINI, rows=(Row("red", ("hibiscus",)), *MINI.rows[1:]), crates=(Crate((1,) * count),)
        )

    state = Game(2, with_bunches(50)).position(table=["banana"] * 5)
    state.apply("color:purple")
    state.apply("banana:0:49")
    assert state.sheet(0) == ("banana:0:49",)
    with pytest.raises(LayoutError, match="has 53 flowers and bunches, and the limit is 52"):
        load_layout(with_bunches(51))
