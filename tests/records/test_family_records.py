"""Records of a family's games: writing, reading, their arrays, cloning and replaying."""

import json
import random
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jungle_agents
import jungle_eval
from jungle_cli.commands.records import main
from jungle_env import Game, JungleError, LayoutFamily, Record, read_records, write_records

ROOT = Path(__file__).parents[2]
SPELLED = "standard@0:256"
FAMILY = LayoutFamily(range(256))


def run(*arguments):
    main([str(argument) for argument in arguments])


def arrays_of(folder, records, *options):
    write_records(folder / "games.jsonl", records, overwrite=True)
    run("arrays", folder / "games.jsonl", "--out", folder / "games.npz", "--overwrite", *options)
    with np.load(folder / "games.npz", allow_pickle=False) as arrays:
        return dict(arrays)


def random_steps(game, seed, most=10_000):
    state, steps, choose = game.new_state(), [], random.Random(seed).choice
    while not state.is_terminal and len(steps) < most:
        steps.append(choose(state.legal_actions()))
        state.apply(steps[-1])
    return steps, state


def decisions(record):
    for state, step in zip(record.positions(), record.steps, strict=False):
        if not state.is_chance and len(state.legal_actions()) > 1:
            yield state, step


class Witness:
    """Notes what it is shown. As it has a memory, its games are played one after another."""

    def __init__(self, seen):
        self.seen = seen

    def reset(self, seed):
        pass

    def act(self, state):
        self.seen.append((state.game.layout, state.observation()))
        return state.legal_actions()[-1]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder, seen = tmp_path_factory.mktemp("family"), []
    agents = {name: lambda game, seed: Witness(seen) for name in ("one", "other")}
    jungle_eval.tournament(agents, games=8, layout=FAMILY, records=True, out=folder)
    return list(read_records(folder / "records.jsonl")), seen


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(
    like=st.sampled_from(["standard", "patterns", "mini"]),
    players=st.integers(2, 4),
    seed=st.integers(0, 2**64 - 1),
)
def test_a_record_of_a_family_equals_itself_when_read_back(like, players, seed):
    family = LayoutFamily([seed], like)
    steps, end = random_steps(game := Game(players, family).on(family[0]), seed)
    record = Record(game, steps)
    (read,) = read_records(record.to_json().encode())
    assert read == record == Record(Game(players, family[0]), steps)
    assert (read.game.family, read.game.layout, read.stars) == (None, family[0], end.stars)
    assert json.loads(record.to_json())["format"] == 1
    plain_end = random_steps(Game(players, family[0]), seed)[1]
    assert np.array_equal([*read.positions()][-1].observation(0), plain_end.observation(0))


def test_the_game_of_a_whole_family_makes_no_record():
    with pytest.raises(JungleError, match=r"has many; give the state\.game"):
        Record(Game(2, FAMILY), [])


def test_each_record_has_the_layout_that_its_game_was_played_on(played):
    records, seen = played
    recorded = [record.game.layout for record in records for _ in decisions(record)]
    assert recorded == [layout for layout, _ in seen]
    assert len(set(recorded)) == 4


def test_arrays_hold_what_the_agents_saw_and_each_games_seed(played, tmp_path):
    records, seen = played
    arrays = arrays_of(tmp_path, records, "--layout", SPELLED)
    assert np.array_equal(arrays["observations"], [observation for _, observation in seen])
    assert tuple(arrays["observation_names"]) == Game(2, FAMILY).observation_names
    assert [FAMILY[seed] for seed in arrays["layout_seed"]] == [r.game.layout for r in records]
    end = [
        *Game(2, FAMILY).state_from_json([*records[-1].positions()][-1].to_json()).observation(1)
    ]
    assert arrays["final_observations"][-1, 1].tolist() == end
    legend = arrays["format"], arrays["layout"], arrays["fingerprint"]
    assert legend == (4, SPELLED, FAMILY.fingerprint)
    assert (arrays["forfeited"] == -1).all()


def test_the_judge_values_each_game_on_its_own_layout(played, tmp_path):
    records = played[0][1:3]
    arrays = arrays_of(tmp_path, records, "--layout", SPELLED, "--judge")
    states = [state for record in records for state, _ in decisions(record)]
    assert arrays["judge_names"].tolist() == ["expert-general"]
    for state, values in zip(states[::7], arrays["action_values"][::7], strict=True):
        chances = jungle_agents.win_chances(state, "expert-general")
        assert values[list(chances)].tolist() == pytest.approx(list(chances.values()))


def sample_records():
    """The same first steps on two layouts, and a copy."""
    family = LayoutFamily([3, 2**64 - 1], "mini")
    steps = random_steps(Game(2, family[0]), 0, most=6)[0]
    return [Record(Game(2, family[index]), steps) for index in (0, 0, 1)], str(family)


def test_the_same_steps_on_another_layout_are_no_copy(tmp_path):
    records, family = sample_records()
    arrays = arrays_of(tmp_path, records, "--layout", family, "--drop-copies")
    assert arrays["source_game"].tolist() == [0, 2]
    assert arrays["layout_seed"].tolist() == [3, 2**64 - 1]
    with np.load(ROOT / "tests/data/arrays-v3-family.npz", allow_pickle=False) as sample:
        np.testing.assert_equal(
            dict(sample), {name: arrays[name] for name in sample} | {"format": 3}
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "line 2: has layout 'standard-shuffled-7'"),
        ([], "named as in --layout standard@0:256"),
        (["--layout", "standard@0:7"], "line 2: has layout 'standard-shuffled-7'"),
        (["--layout", SPELLED], "line 3: has layout 'standard-shuffled-5'"),
        (["--layout", "mini@0:256"], "not one of the family mini@0:256"),
        (["--layout", "standard"], "but --layout has 'standard'"),
        (["--layout", "standard@4:4"], "at least one seed"),
    ],
)
def test_arrays_refuse_a_layout_that_was_not_named(tmp_path, capsys, options, message):
    layouts = FAMILY[0], FAMILY[7], replace(FAMILY[4], name=FAMILY[5].name)
    with pytest.raises(SystemExit, match="2"):
        arrays_of(tmp_path, [Record(Game(2, layout), []) for layout in layouts], *options)
    assert message in capsys.readouterr().err
    assert not (tmp_path / "games.npz").exists()


def test_the_example_clones_mcts_on_a_family(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    games, arrays, clone = (tmp_path / name for name in ("g.jsonl", "g.npz", "clone.safetensors"))
    run("make", "mcts,budget=0", "--games", 60, "--layout", SPELLED, "--out", games)
    run("arrays", games, "--layout", SPELLED, "--judge", "--out", arrays)
    monkeypatch.setattr(sys, "argv", ["clone", str(arrays), str(clone), "--layout", SPELLED])
    runpy.run_path(str(ROOT / "examples/clone_expert.py"), run_name="__main__")
    for layout in "standard@1000:2000", "standard":
        assert jungle_eval.score(clone, "random", games=200, layout=layout).low > 0.7
