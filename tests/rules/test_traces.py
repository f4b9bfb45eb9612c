"""Recorded games replay exactly, in the product and in the referee."""

import json
from pathlib import Path

import pytest

import jungle_env
from generated_layouts import shipped_layout
from referee import Referee

TRACES = [
    pytest.param(json.loads(line), id=f"{path.stem}-{number}")
    for path in sorted((Path(__file__).parents[1] / "data" / "traces").glob("*.jsonl"))
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines())
]


def test_the_traces_cover_both_shipped_layouts_with_every_number_of_players():
    covered = {(case.values[0]["layout"], case.values[0]["players"]) for case in TRACES}
    assert covered == {(name, count) for name in ("standard", "patterns") for count in (2, 3, 4)}


@pytest.mark.parametrize("trace", TRACES)
def test_a_state_replays_a_trace_with_the_same_movers_legal_actions_and_stars(trace):
    game = jungle_env.Game(players=trace["players"], layout=trace["layout"])
    state = game.new_state()
    for mover, action, *legal in trace["steps"]:
        if legal:
            assert (state.current_player, state.rolling_die) == (mover, None)
            assert sorted(game.action_names[id_] for id_ in state.legal_actions()) == legal[0]
        else:
            assert (state.current_player, state.rolling_die) == (None, mover)
        state.apply(action)
    assert state.is_terminal
    assert list(state.stars) == trace["stars"]


@pytest.mark.parametrize("trace", TRACES)
def test_the_referee_replays_a_trace_with_the_same_movers_legal_actions_and_stars(trace):
    referee = Referee(shipped_layout(trace["layout"]), trace["players"])
    for mover, action, *legal in trace["steps"]:
        if legal:
            assert (referee.step.player, list(referee.step.legal)) == (mover, legal[0])
        else:
            assert referee.step.die == mover
        referee.apply(action)
    assert referee.step.phase == "over"
    assert list(referee.stars) == trace["stars"]
