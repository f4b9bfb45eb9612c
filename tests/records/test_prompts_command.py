"""`jungle prompts`: the rows, the two splits, and the files."""

import hashlib
import json
import runpy
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from jungle_agents import move_reward, prompt_for, win_chances
from jungle_cli.commands.prompts import main
from jungle_env import Game, random_layout
from jungle_eval.data_sets import prompts
from jungle_eval.data_sets.prompts_positions import picking_judge, position_key, split_of

DATA = Path(__file__).parents[1] / "data"
MINI = Game(2, "mini")


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def run(out, options):
    main(["--out", str(out), *options.split()])
    return rows_of(out / "train.jsonl"), rows_of(out / "test.jsonl")


@pytest.fixture(scope="module")
def splits(tmp_path_factory):
    return run(tmp_path_factory.mktemp("prompts") / "data", "--layout mini --count 300 --seed 7")


@pytest.fixture
def few_test_rows(monkeypatch):
    monkeypatch.setattr(prompts, "TEST_ROWS", 10)


def test_a_row_has_its_prompt_and_the_exact_cost_of_each_move(splits):
    for row in splits[0][:30]:
        state = MINI.state_from_json(row["state"])
        chances = {MINI.action_names[move]: value for move, value in win_chances(state).items()}
        assert row["prompt"] == [{"role": "user", "content": prompt_for(state, 2)}]
        assert row["moves"] == list(chances)
        costs = [max(chances.values()) - value for value in chances.values()]
        assert row["costs"] == pytest.approx(costs, abs=1e-6)


def test_positions_are_distinct_varied_and_in_their_own_split_and_a_move_matters(splits):
    for name, count, rows in zip(("train", "test"), (300, 1000), splits, strict=True):
        states = [MINI.state_from_json(row["state"]) for row in rows]
        keys = set(map(position_key, states))
        assert len(keys) == len(rows) == count
        assert set(map(split_of, keys)) == {name}
        assert {state.phase for state in states} >= {"color", "joker", "cross", "bonus", "fountain"}
        assert all(min(row["costs"]) == 0 and max(row["costs"]) >= 0.02 for row in rows)
        assert {type(cost) for row in rows for cost in row["costs"]} == {float}


def test_no_training_row_is_a_test_row_with_other_dice(splits):
    def decision(row):
        state = MINI.state_from_json(row["state"])
        seat, costs = state.turn_player, [round(cost, 4) for cost in row["costs"]]
        sheets = state.sheet(seat), state.sheet(1 - seat)
        return *sheets, seat == state.active_player, state.phase, *row["moves"], *costs

    train, test = ({decision(row) for row in rows} for rows in splits)
    assert not train & test
    # The same sheets with dice that matter make another decision, which training may have.
    assert {one[:4] for one in train} & {one[:4] for one in test}


def test_the_examples_board_blind_baseline_names_the_move_that_is_usually_cheapest(monkeypatch):
    for name in "datasets", "transformers", "transformers.trainer_utils", "trl":
        monkeypatch.setitem(sys.modules, name, Mock())
    example = runpy.run_path(str(DATA.parents[1] / "examples/trl_fine_tune.py"))
    seen = {"moves": [["a", "b"], ["a", "b", "c"]], "costs": [[0, 0.1], [0.5, 0, 0.4]]}
    asked = {"moves": [["a", "b"], ["c", "a"], ["new", "c"]]}
    assert example["blind_answers"](seen, asked) == ["Move: b", "Move: a", "Move: c"]


def test_the_round_the_seat_the_order_of_dice_and_a_past_re_roll_make_no_new_position():
    table = ["banana", "joker", "banana", "coconut:half", "elephant"]
    one = MINI.position([["coconut:0"], []], table)
    other = MINI.position([[], ["coconut:0"]], table[::-1], active_player=1, round=4)
    assert position_key(one) == position_key(other)
    rerolled = json.dumps(json.loads(one.to_json()) | {"rerolled": True})
    assert position_key(one) == position_key(MINI.state_from_json(rerolled))
    assert position_key(one) != position_key(MINI.position([[], ["coconut:0"]], table))


def test_version_1_of_the_test_split_never_changes(splits):
    digest = hashlib.sha256("".join(row["state"] for row in splits[1]).encode())
    assert (splits[1][0]["split_version"], digest.hexdigest()[:16]) == (1, "ec35ee0055d6cd20")
    layouts = [
        "mini",
        "standard",
        "standard@0:9",
        random_layout(3, like="standard"),
        "patterns",
        "mini@0:9",
    ]
    judges = ["perfect", "expert-v2", "expert-general", "expert-general", "mcts", "mcts"]
    assert [picking_judge(Game(2, layout)) for layout in layouts] == judges
    assert [picking_judge(Game(3, layout)) for layout in layouts[:2]] == ["mcts", "expert-v2"]


@pytest.mark.parametrize(
    ("layout", "digest"),
    [
        ("standard", "467b89b55837130d"),
        ("standard@0:9", "17ab5fb9417eea30"),
        ("patterns", "b99ecdfa299e542d"),
    ],
)
def test_the_first_test_positions_of_other_layouts_never_change(
    layout, digest, tmp_path, few_test_rows
):
    _, rows = run(tmp_path, f"--layout {layout} --count 1")
    assert hashlib.sha256("".join(row["state"] for row in rows).encode()).hexdigest()[:16] == digest


def test_the_sample_of_format_1_is_still_read_and_written(splits):
    for old, new in zip(rows_of(DATA / "prompts-v1.jsonl"), splits[1][:3], strict=True):
        assert new == old | {"costs": pytest.approx(old["costs"], abs=1e-5)}
        answer = f"Move: {old['moves'][0]}"
        assert move_reward([answer], [old["moves"]], [old["costs"]]) == [-old["costs"][0]]


def test_another_judge_changes_the_costs_but_not_the_positions(
    splits, tmp_path, capsys, few_test_rows
):
    _, rows = run(tmp_path, "--layout mini --count 1 --judge mcts")
    assert "costs by mcts" in capsys.readouterr().out
    assert [row["state"] for row in rows] == [row["state"] for row in splits[1][:10]]
    for row in rows:
        chances = win_chances(MINI.state_from_json(row["state"]), "mcts").values()
        assert row["judge"] == "mcts"
        assert row["costs"] == pytest.approx([max(chances) - one for one in chances], abs=1e-5)


def test_files_are_replaced_only_when_asked(tmp_path, capsys, few_test_rows):
    (tmp_path / "train.jsonl").write_text("mine")
    options = "--layout patterns@0:5 --players 3 --count 5 --prompt-version 1 --judge mcts"
    with pytest.raises(SystemExit):
        run(tmp_path, options)
    assert "--overwrite" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    (tmp_path / ".results.0123abcd.partial.json").touch()
    train, _ = run(tmp_path, f"{options} --overwrite")
    assert {path.name for path in tmp_path.iterdir()} == {"train.jsonl", "test.jsonl"}
    assert [row["judge"] for row in train] == ["mcts"] * 5
    assert "# Rules" in train[0]["prompt"][0]["content"]


def test_a_count_that_the_layout_cannot_supply_leaves_no_file(tmp_path, capsys):
    # With nothing but bananas on the dice, there is hardly anything to decide.
    text = (DATA / "tiny.toml").read_text()
    die = '["butterfly:red", "flower:hibiscus", "coconut:half", "banana", "elephant", "joker"]'
    (layout := tmp_path / "dull.toml").write_text(text.replace(die, json.dumps(["banana"] * 6), 4))
    with pytest.raises(SystemExit):
        main(["--out", str(tmp_path / "data"), "--layout", str(layout), "--judge", "mcts"])
    assert "cannot supply 1,000 distinct test positions" in capsys.readouterr().err
    assert not list((tmp_path / "data").iterdir())
