"""What the second release added to `test_pins.py`. Never edit its data, which that release made."""

import importlib
import json
import pickle
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import gymnasium
import pytest
from test_pins import (
    choices_of,
    digest,
    gymnasium_games,
    public_names,
    rest_of_batch,
    self_play,
    started_batch,
    vector_games,
)

PINS = Path(__file__).parents[1] / "data" / "later-pins"
PINNED = json.loads((PINS / "pins.json").read_text("utf-8"))

GAMES = {
    "ppo-v2": lambda: digest(self_play("ppo-v2", 2)),
    "ppo-general": lambda: digest(self_play("ppo-general", 3)),
    "batch on mini": lambda: rest_of_batch(started_batch(layout="mini")),
    "batch in a family": lambda: rest_of_batch(started_batch(layout="standard@0:9")),
    "vector in a family": lambda: vector_games(layout="standard@0:9", opponents="heuristic"),
    "gymnasium in a family": lambda: gymnasium_games(
        gymnasium.make("Junglefeest-v0", layout="standard@0:9")
    ),
}

# What to ask of each pickle. `asdict` reads every field, the newer ones too.
PICKLED = {
    "policy": choices_of,
    "stable-baselines3": choices_of,
    "gymnasium": gymnasium_games,
    "batch": rest_of_batch,
    "mistakes": lambda report: asdict(report)["by_phase"],
    "comparison": lambda found: asdict(found)["score"],
}


def flags(command):
    program = Path(sys.executable).with_name("jungle")
    text = subprocess.check_output([program, *command.split(), "--help"], encoding="utf-8")
    return set(re.findall(r"(?m)^\W?\s*(?:-\w, )?(--[a-z][a-z0-9-]*)", text))


@pytest.mark.parametrize("case", GAMES)
def test_a_seed_keeps_its_games(case):
    assert GAMES[case]() == PINNED["games"][case]


@pytest.mark.parametrize("name", PICKLED)
def test_a_released_pickle_opens_and_goes_on_as_it_did(name):
    thing = pickle.loads((PINS / f"{name}.pickle").read_bytes())
    assert digest(PICKLED[name](thing)) == PINNED["pickles"][name]


@pytest.mark.parametrize("module", PINNED["names"])
def test_every_released_name_and_parameter_is_still_there(module):
    assert set(PINNED["names"][module]) <= set(public_names(importlib.import_module(module)))


@pytest.mark.parametrize("command", PINNED["flags"])
def test_every_command_keeps_its_flags(command):
    assert set(PINNED["flags"][command]) <= flags(command)
