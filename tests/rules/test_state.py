"""Game and State, and saving a state."""

import copy
import json
import pickle
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_env import Game, IllegalActionError, JungleError

SAMPLE = (Path(__file__).parents[1] / "data" / "state-v1.json").read_text(encoding="utf-8")
GAME = Game()


def every_step(game, seed):
    state, rng = game.new_state(), random.Random(seed)
    while not state.is_terminal:
        yield state
        state.apply(rng.choice(state.legal_actions()))
    yield state


def test_a_new_state_waits_for_the_first_die():
    state = GAME.new_state()
    assert (state.is_chance, state.rolling_die, state.current_player) == (True, 0, None)
    assert state.legal_actions() == [0, 1, 2, 3, 4, 5]
    assert (state.round, state.stars, state.returns) == (1, (0, 0), (0, 0))


@pytest.mark.parametrize(("players", "layout"), [(2, "standard"), (3, "patterns"), (4, "standard")])
def test_every_step_survives_saving(players, layout):
    game = Game(players, layout)
    for state in every_step(game, players):
        loaded = game.state_from_json(state.to_json())
        assert loaded == state
        assert loaded.legal_actions() == state.legal_actions()
        assert loaded.observation(1).tobytes() == state.observation(1).tobytes()
        assert str(loaded) == str(state)


def test_only_legal_actions_are_accepted_and_the_rest_change_nothing():
    for state in every_step(GAME, 0):
        before = state.clone()
        for action in {-1, 4, 6, 11, 20, 30, 43, 44, 2**64} - set(state.legal_actions()):
            with pytest.raises(IllegalActionError, match=f"action {action} "):
                state.apply(action)
        assert state == before


@pytest.mark.parametrize(
    "duplicate",
    [lambda s: s.clone(), copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))],
)
def test_a_copy_is_equal_and_independent(duplicate):
    state = GAME.state_from_json(SAMPLE)
    twin = duplicate(state)
    assert twin == state
    twin.apply(twin.legal_actions()[0])
    assert twin != state == GAME.state_from_json(SAMPLE)


@pytest.mark.parametrize("name", ["round", "active_player", "phase", "table", "hand", "stars"])
def test_a_state_is_read_only(name):
    with pytest.raises(AttributeError):
        setattr(GAME.new_state(), name, 0)


@pytest.mark.parametrize("player", [2, -1, "0", 1.0, True])
def test_an_unknown_player_is_refused(player):
    for call in (GAME.new_state().observation, GAME.new_state().sheet):
        with pytest.raises(JungleError, match="player must be a whole number from 0 to 1"):
            call(player)


def test_actions_are_found_by_name():
    assert [GAME.action_id(name) for name in GAME.action_names] == list(range(44))
    with pytest.raises(JungleError, match="did you mean 'color:green'"):
        GAME.action_id("colour:green")


def test_the_sample_of_format_1_opens():
    state = GAME.state_from_json(SAMPLE)
    assert (state.round, state.current_player, state.phase) == (6, 1, "cross")
    assert (state.stars, state.spent, state.waiting_bonuses) == ((1, 0), (0,), ("pink",))
    assert state.hand == ((1, "banana"), (3, "banana"))
    assert json.loads(state.to_json()) == json.loads(SAMPLE)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SAMPLE,
        SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.upper().replace("NULL", "null").replace("FALSE", "false"),
    ],
    ids=["byte-order mark", "CRLF", "UTF-16", "capitals"],
)
def test_a_state_reads_the_same_however_it_was_saved(saved):
    assert GAME.state_from_json(saved) == GAME.state_from_json(SAMPLE)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "needs a newer junglefeest"),
        ({"env": "junglefeest_v9"}, "junglefeest_v9"),
        ({"fingerprint": "0"}, "belongs to layout"),
        ({"rund": 1}, "did you mean 'round'"),
        ({"sheets": [[]]}, "one for each of 2 players"),
        ({"sheets": [["coconut:3"], ["banana:0:0", "banana:0:1"]]}, "cannot come before"),
        ({"hand": [[2, "banana"]]}, "hand"),
        ({"round": 0}, "round must be"),
        ({"layout": "x" * 70_000}, "limit of 65,536 bytes"),
        ({"layout": json.loads("[" * 20 + "]" * 20)}, "nests deeper"),
    ],
)
def test_a_faulty_saved_state_is_refused_with_the_cause(change, message):
    with pytest.raises(JungleError, match=message):
        GAME.state_from_json(json.dumps(json.loads(SAMPLE) | change))


SAVED_STEPS = [json.loads(state.to_json()) for state in every_step(GAME, 1)]
ODD_VALUES = st.sampled_from([None, -1, 2**70, 0.5, "", "joker", [], [None] * 5, [[9, "x"]], {}])


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_an_edited_state_is_refused_or_can_be_played_on(data):
    saved, other = (SAVED_STEPS[data.draw(st.integers(0, len(SAVED_STEPS) - 1))] for _ in range(2))
    key = data.draw(st.sampled_from(list(saved)[4:]))
    edited = saved | {key: data.draw(st.just(other[key]) | ODD_VALUES)}
    # No rule depends on the round, and the phase alone says which fields must be null.
    must_accept = edited == saved or (key == "round" and edited[key] == other[key])
    must_refuse = key in ("color", "joker_die", "bonus") and (
        (edited[key] is None) != (saved[key] is None)
    )
    try:
        state = GAME.state_from_json(json.dumps(edited))
    except JungleError as error:
        assert not must_accept
        assert str(error).startswith("saved state: ")
        assert any(field in str(error) for field in saved)
        return
    assert not must_refuse
    assert json.loads(state.to_json()) == edited
    for _ in range(10):
        if not state.is_terminal:
            state.apply(state.legal_actions()[-1])
            assert GAME.state_from_json(state.to_json()) == state
