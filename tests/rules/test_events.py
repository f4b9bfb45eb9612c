"""The events of a step, and how the log and a player's sentences word them."""

import random

import pytest

from jungle_env import Game
from jungle_env.internal import events_of
from jungle_env.snapshot.events import (
    BonusGivenUp,
    ColorChosen,
    Crossed,
    FountainRolled,
    JokerDecided,
    RerollDecided,
    TableRolled,
    TurnSkipped,
)
from jungle_env.words.log import log_line
from jungle_env.words.sentences import sentences_of
from positions import BANANA, ELEPHANT, JOKER, LEFT, USELESS, WHITE, YELLOW, Position


def events(position, action):
    return events_of(position.state, position.game.action_id(action))


def test_a_roll_is_one_event_once_its_last_die_falls():
    position = Position()
    assert events_of(position.state, 0) == []
    position.roll(*USELESS[:4])
    assert events_of(position.state, 0) == [TableRolled(1, 0, tuple(USELESS))]
    assert position.state.rolling_die == 4


def test_players_who_can_use_no_colour_are_skipped_in_seat_order():
    position = Position(USELESS, others=((), ()), active_player=1, round=4)
    assert events(position, "pass") == [
        RerollDecided(4, 1, forced=False, again=False),
        TurnSkipped(4, 2),
        TurnSkipped(4, 0),
    ]


def test_a_turn_tells_its_colour_joker_cross_and_bonus():
    position = Position([JOKER, YELLOW, WHITE, LEFT, YELLOW], ["banana:0:0"])
    assert events(position, "color:purple") == [ColorChosen(1, 0, False, "purple")]
    position.play("color:purple")
    assert events(position, "joker:banana") == [JokerDecided(1, 0, True, 0, BANANA)]
    position.play("joker:banana")
    assert events(position, "banana:0:1") == [
        Crossed(1, 0, False, ("banana:0:1",), None, ("pink",))
    ]
    position.play("banana:0:1")
    assert events(position, "pass")[0] == BonusGivenUp(1, 0, False, "pink")
    assert events(position, "coconut")[0] == Crossed(1, 0, False, ("coconut:0",), "pink", ())


@pytest.mark.parametrize(("players", "layout"), [(2, "standard"), (4, "patterns")])
def test_the_events_of_a_game_add_up_to_its_sheets_and_stars(players, layout):
    state, rng, told = Game(players, layout).new_state(), random.Random(1), []
    while not state.is_terminal:
        step = rng.choice(state.legal_actions())
        told += events_of(state, step)
        state.apply(step)
    for seat in range(players):
        crosses = [event for event in told if isinstance(event, Crossed) and event.seat == seat]
        prizes = [prize for event in crosses for prize in event.prizes]
        assert sorted(cell for event in crosses for cell in event.cells) == sorted(
            state.sheet(seat)
        )
        assert prizes.count("star") + prizes.count("big_star") == state.stars[seat]


@pytest.mark.parametrize(
    ("event", "line", "sentences"),
    [
        (
            Crossed(3, 1, True, ("flower:1:2",), "green", ("star", "purple:2", "star")),
            "player 1 crosses flower:1:2 with the green bonus (forced)"
            " and wins 2 stars and a purple:2 bonus",
            [
                (
                    "crosses flower 3 of row 2 (yellow) with the green bonus",
                    (),
                    "2 stars and a 2-banana bonus",
                )
            ],
        ),
        (
            FountainRolled(3, 0, (None, ELEPHANT, None, None, None), can_cross=False),
            "player 0 rolls 1=elephant for the fountain, and can cross nothing",
            [("rolls for the fountain", (ELEPHANT,), ""), ("can cross nothing", (), "")],
        ),
        (
            JokerDecided(3, 0, False, 4, "coconut:left+right"),
            "player 0 uses the joker on die 4 as coconut:left+right",
            [("uses a joker as left + right halves", (), "")],
        ),
        (TurnSkipped(3, 1), "player 1 can use no colour", [("can use no colour", (), "")]),
    ],
)
def test_the_log_and_the_table_each_word_an_event(event, line, sentences):
    assert log_line(event) == line
    assert sentences_of(event, Game().layout) == sentences
