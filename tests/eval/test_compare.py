import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simulation
from jungle_cli.commands.compare import main
from jungle_eval import compare, tournament
from jungle_eval.stats.sequential import SequentialTest


@pytest.mark.parametrize("swept", [0, 1])
@pytest.mark.parametrize(("score", "mistake"), [(0.5, "better"), (0.55, "not better")])
def test_the_test_keeps_its_error_rates(score, mistake, swept):
    rates = simulation.sequential_rates(score, swept, 500, gain=0.05)
    assert 0.01 < rates[mistake] < 0.05 + 2 * (0.05 * 0.95 / 500) ** 0.5
    assert rates["undecided"] == 0
    assert rates["covered"] >= 0.95


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(0, 1), st.integers(1, 60))
def test_the_verdict_does_not_depend_on_the_batches(score, batches):
    scores = np.random.default_rng(0).binomial(2, score, 600) / 2
    whole, in_parts = (SequentialTest(0.5, 0.05, 0.05, 0.05) for _ in range(2))
    whole.add(scores)
    for part in np.array_split(scores, batches):
        if in_parts.verdict == "undecided":
            in_parts.add(part)
    assert (whole.verdict, whole.score()) == (in_parts.verdict, in_parts.score())


@pytest.mark.parametrize("players", [2, 4])
def test_a_clear_difference_is_settled_in_few_games_of_a_tournament(players):
    played = []
    found = compare("greedy", "random", players=players, progress=lambda *_: played.append(1))
    assert found
    assert len(played) <= 5
    assert found.low < found.score <= found.high
    same_games = tournament(["greedy", "random"], found.games, players).pairs[0]
    assert found.score == pytest.approx(same_games.score)


def test_an_agent_is_not_better_than_itself_but_is_no_worse():
    assert not compare("random", "random", gain=0.1)
    assert compare("random", "random", gain=0.1, threshold=0.4)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("new=greedy random", 0, "better: new scores above 50.0% against random"),
        ("random", 1, "not better: random scores below 52.0% against greedy"),
        ("random random --max-games 9", 3, "in 10 games"),
        ("gredy", 2, "did you mean 'greedy'"),
        ("random --alpha 0", 2, "alpha must be"),
        ("random --beta nan", 2, "beta must be"),
        ("random --gain 2", 2, "gain must be above 0 and below 0.5"),
        ("random --max-games 0", 2, "max_games must be"),
    ],
)
def test_the_exit_status_tells_the_verdict(arguments, status, words, capsys):
    with pytest.raises(SystemExit) as stop:
        main(arguments.split())
    assert stop.value.code == status
    assert words in "".join(capsys.readouterr())
