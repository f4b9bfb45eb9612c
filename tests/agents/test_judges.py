"""The shipped judges, and the estimate that two networks give together."""

from pathlib import Path

import numpy as np
import pytest

import jungle_agents
from jungle_agents.networks.weights_file import (
    SHEET_KIND,
    ValueLayers,
    layer_tensors,
    load_weights,
    pair_tensors,
    save_weights,
)
from jungle_env import Game, JungleError, Positions, Record, write_records
from jungle_eval import mistakes

WEIGHTS = Path(jungle_agents.__file__).with_name("weights")
GAME = Game()


@pytest.fixture(scope="module")
def networks():
    return load_weights(WEIGHTS / "expert-v2.safetensors", GAME).value_networks


def saved(path, first, second=None):
    module = pair_tensors(first, second) if second else layer_tensors(first.sheet)
    save_weights(path, SHEET_KIND, first.later, [GAME], {}, module=module)
    return path


def test_a_pair_of_equal_networks_gives_the_costs_of_one(networks, tmp_path):
    one = saved(tmp_path / "one.safetensors", networks[0])
    two = saved(tmp_path / "two.safetensors", networks[0], networks[0])
    alone, paired = (mistakes("greedy", games=6, judge=judge) for judge in (one, two))
    assert paired.by_phase == pytest.approx(alone.by_phase, abs=1e-5)
    assert paired.lost > 0.1


def test_in_a_total_one_network_picks_the_best_move_and_the_other_values_it(networks, tmp_path):
    """Five bananas, of which the last is to be used: every choice then ends the turn."""
    state, steps = GAME.new_state(), [3] * 5 + ["color:purple", "banana:4:1", "banana:2:0"]
    for step in steps:
        state.apply(step)
    singles = [saved(tmp_path / f"{at}.safetensors", one) for at, one in enumerate(networks)]
    a, b = (jungle_agents.win_chances(state, single) for single in singles)
    played = GAME.action_id("banana:0:0")
    crossed = (b[max(a, key=a.get)] - b[played] + a[max(b, key=b.get)] - a[played]) / 2

    def total(name, moves):
        write_records(path := tmp_path / name, [Record(GAME, moves)])
        return mistakes(path, judge="expert-v2").lost

    added = total("after.jsonl", [*steps, played]) - total("before.jsonl", steps)
    assert added == pytest.approx(crossed, abs=1e-5)
    mean = jungle_agents.win_chances(state, "expert-v2")[played]
    assert mean == pytest.approx((a[played] + b[played]) / 2)


def test_two_networks_of_different_shapes_are_not_saved(networks, tmp_path):
    first, second = networks
    with pytest.raises(JungleError, match="does not have the shape of the first"):
        saved(tmp_path / "pair.safetensors", first, ValueLayers(second.sheet[:1], second.later))


@pytest.mark.parametrize(
    ("layout", "judge"),
    [
        ("standard", "expert-v2"),
        ("standard@7:9", "expert-general"),
        ("patterns", "expert-patterns"),
    ],
)
@pytest.mark.parametrize("players", [2, 4])
def test_the_best_judge_that_fits_is_the_default(layout, judge, players):
    assert mistakes("greedy", games=1, players=players, layout=layout).judge == judge
    positions = Positions.new(Game(players, layout), 5).advance(0)
    np.testing.assert_array_equal(
        jungle_agents.win_chances(positions), jungle_agents.win_chances(positions, judge)
    )


def test_the_cost_against_the_judge_is_what_an_agent_loses_to_it():
    """ppo-v2 is 3.5 points below expert, and greedy 32, by 20,000 games each."""
    strong, weak = (mistakes(agent, "expert-v2", 150, top=0) for agent in ("ppo-v2", "greedy"))
    assert 0.02 < strong.lost < 0.09
    assert 0.29 < weak.lost < 0.39


def test_only_a_cost_above_the_threshold_is_called_a_mistake():
    report = mistakes("heuristic", games=4, top=100)
    assert {mistake.is_mistake for mistake in report.costliest} == {True, False}
    assert all(one.is_mistake == (one.cost > report.threshold) for one in report.costliest)
    assert 0 < report.judge_error <= 0.04
