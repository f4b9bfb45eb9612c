"""Whatever position is accepted plays on to the end; the rest are refused with a cause.

Run with NUMBA_BOUNDSCHECK=1, an access out of bounds in compiled code fails these tests too.
"""

import itertools
import json
import random
from functools import cache

import numpy as np
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from any_json import ANY_JSON
from generated_layouts import generated_layout
from jungle_env import Game, JungleError
from jungle_env.envs.spaces import observation_box
from jungle_env.layouts.loading import layout_from_dict

GAME = Game()
GAMES = [GAME, Game(3, "patterns"), Game(4)]
GAMES += [Game(2 + seed % 3, layout_from_dict(generated_layout(seed), "")) for seed in range(6)]
PHASES = ["roll", "reroll", "color", "joker", "cross", "fountain_roll", "fountain", "bonus", "over"]
LONGEST_GAME = 20_000

FUZZ = settings(max_examples=400, derandomize=True, deadline=None, database=None)


@cache
def saved_by_phase(game):
    saved, rng = {}, random.Random(0)
    for _ in range(10 if game is GAME else 2):
        state = game.new_state()
        while not state.is_terminal and state.round < 60:
            state.apply(rng.choice(state.legal_actions()))
            saved.setdefault(state.phase, []).append(state.clone())
    return {
        phase: [s.to_json() for s in states[:: 1 + len(states) // 40]]
        for phase, states in saved.items()
    }


def any_saved(game, rng):
    return json.loads(rng.choice(rng.choice(list(saved_by_phase(game).values()))))


def likely_value(game, key, rng):
    """A value of the right type, which gets past the first checks."""
    die = rng.randrange(5)
    face = rng.choice(game.layout.dice[die])
    if key == "sheets":
        return rng.choice(game.layout.cells)
    if key in ("table", "fountain_roll"):
        return rng.choice([face, face, "joker", None])
    if key == "hand":
        return [die, face]
    if key in ("bonus", "waiting_bonuses"):
        return rng.choice(game.layout.prizes or [(None, "green")])[1]
    if key == "phase":
        return rng.choice(PHASES)
    if key == "color":
        return rng.choice(["green", "blue", "pink", "purple", None])
    return rng.random() < 0.5 if key == "rerolled" else die


def mutate(game, saved, rng, value=None):
    """Borrow a field from another step, or replace, add or drop one entry."""
    key = rng.choice(list(saved)[4:])
    new = likely_value(game, key, rng) if value is None else value[0]
    entries = saved[key]
    if key == "sheets" and isinstance(entries, list) and entries:
        entries = rng.choice(entries)
    if value is None and rng.random() < 0.3:
        saved[key] = any_saved(game, rng)[key]
    elif not isinstance(entries, list) or (value and rng.random() < 0.5):
        saved[key] = new
    else:
        at = rng.randrange(len(entries) + 1)
        one_per_die = key in ("table", "fountain_roll")
        dropped, added = (1, 1) if one_per_die else rng.choice([(0, 1), (1, 0), (1, 1)])
        entries[at : at + dropped] = [new] * added


def assert_plays_on(state, rng):
    game, high = state.game, observation_box(state.game).high
    for step in range(LONGEST_GAME):
        if step < 30 or state.is_terminal:
            seen = np.array([state.observation(seat) for seat in range(game.players)])
            assert ((seen >= 0) & (seen <= high)).all()
        if step in (0, 1, 4) or state.is_terminal:
            assert game.state_from_json(state.to_json()) == state
            assert str(state)
        if state.is_terminal:
            assert sum(state.returns) == pytest.approx(0)
            return
        state.apply(rng.choice(state.legal_actions()))
    # The dice of a generated layout may be unable to finish any area.
    assert game not in GAMES[:3]


def assert_refused_or_plays_on(build, keys, rng):
    try:
        state = build()
    except JungleError as error:
        assert any(key in str(error) for key in keys), "the message names no place"
        event("refused")
    else:
        event(f"accepted in phase {state.phase}")
        assert_plays_on(state, rng)


def test_the_fuzzing_starts_from_every_phase():
    assert set(saved_by_phase(GAME)) == set(PHASES)


@FUZZ
@given(st.sampled_from(GAMES), st.integers(0), st.integers(1, 3))
def test_a_plausibly_edited_state_is_refused_or_plays_to_the_end(game, seed, edits):
    rng = random.Random(seed)
    saved = any_saved(game, rng)
    for _ in range(edits):
        mutate(game, saved, rng)
    assert_refused_or_plays_on(lambda: game.state_from_json(json.dumps(saved)), saved, rng)


@FUZZ
@given(st.sampled_from(GAMES), st.integers(0), ANY_JSON)
def test_a_state_with_any_json_in_it_is_refused_or_plays_to_the_end(game, seed, value):
    rng = random.Random(seed)
    saved = any_saved(game, rng)
    mutate(game, saved, rng, [value])
    assert_refused_or_plays_on(lambda: game.state_from_json(json.dumps(saved)), saved, rng)


@FUZZ
@given(st.integers(0), st.binary(max_size=8), st.sampled_from(["utf-8", "utf-16"]))
def test_damaged_bytes_are_refused_or_play_to_the_end(seed, damage, encoding):
    rng = random.Random(seed)
    data = bytearray(json.dumps(any_saved(GAME, rng)).encode(encoding))
    at = rng.randrange(len(data))
    data[at : at + rng.randrange(4)] = damage
    assert_refused_or_plays_on(lambda: GAME.state_from_json(bytes(data)), ["saved state"], rng)


@FUZZ
@given(st.sampled_from(GAMES), st.integers(0), st.none() | st.tuples(ANY_JSON))
def test_a_built_position_is_refused_or_plays_to_the_end(game, seed, value):
    rng = random.Random(seed)
    saved = any_saved(game, rng)
    mutate(game, saved, rng, value)
    given = {key: saved[key] for key in ("sheets", "table", "active_player", "round")}
    given["current_player"] = saved["turn_player"]
    if saved["phase"] == "roll":
        given["table"] = None
    assert_refused_or_plays_on(lambda: game.position(**given), given, rng)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sheets": itertools.repeat([])}, "sheets: has more than 64 entries"),
        ({"sheets": [itertools.repeat("coconut:0"), []]}, r"sheets\[0\]: has more than 64"),
        ({"sheets": [["coconut:0", "Coconut:0"], []]}, "coconut:0 is listed more than once"),
        ({"sheets": {("coconut:0",), ()}}, "sheets: expected a list, not a set"),
        ({"sheets": [{"coconut:0": False}, []]}, r"sheets\[0\]: expected a list"),
        ({"table": np.array("banana")}, "table: expected a list"),
        ({"current_player": 2}, "current_player must be a whole number from 0 to 1"),
    ],
)
def test_an_ambiguous_or_endless_argument_is_refused(given, message):
    with pytest.raises(JungleError, match=message):
        GAME.position(**given)


@pytest.mark.parametrize(
    ("spent", "message"),
    [([], "spends a die"), ([0, 2], "dice of one colour"), ([0, 0], "0 is listed more than once")],
)
def test_a_bonus_needs_dice_that_could_have_won_it(spent, message):
    table = ["banana", "banana", "elephant", "banana", "coconut:right"]
    saved = json.loads(GAME.position([["banana:0:0", "banana:0:1"], []], table).to_json())
    saved |= {"phase": "bonus", "bonus": "pink", "spent": [0, 1]}
    assert GAME.state_from_json(json.dumps(saved)).bonus == "pink"
    with pytest.raises(JungleError, match=f"spent: .*{message}"):
        GAME.state_from_json(json.dumps(saved | {"spent": spent}))


def test_capitals_and_pasted_spaces_read_alike_outside_strings_too():
    text = GAME.new_state().to_json()
    for loose in (text.upper(), text.title(), text.replace(" ", "\N{NO-BREAK SPACE}")):
        assert GAME.state_from_json(loose) == GAME.new_state()


def test_an_endless_number_is_refused_in_plain_words():
    with pytest.raises(JungleError, match="4300 digits"):
        GAME.state_from_json('{"format": ' + "1" * 5000 + "}")
