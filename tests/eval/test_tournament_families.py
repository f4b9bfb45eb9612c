"""Tournaments, scores and comparisons in which each block draws its layout from a family."""

from collections import Counter

import numpy as np
import pytest

from jungle_agents import TextAgent
from jungle_env import JungleError, Layout, LayoutFamily, read_records
from jungle_eval import compare, load_results, score, tournament
from jungle_eval.cli.tournament import main
from layout_bots import knowing

HUGE = LayoutFamily(range(2**64))


class Quitter:
    def __init__(self, game, seed):
        pass

    def act(self, state):
        return -1 if state.round >= 6 and state.turn_player == 1 else state.legal_actions()[0]


class TextQuitter(Quitter, TextAgent):
    def __init__(self, game, seed):
        TextAgent.__init__(self, str, game)


def interrupt(done, total):
    if done:
        raise KeyboardInterrupt


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    out = tmp_path_factory.mktemp("recorded")
    results = tournament(["heuristic", "greedy", "random"], 24, layout=HUGE, out=out, records=True)
    return results, out, list(read_records(out / "records.jsonl"))


def test_results_name_their_family(recorded):
    results, out, _ = recorded
    assert (results.layout, results.layout_fingerprint) == (HUGE.name, HUGE.fingerprint)
    assert results.family_size == 2**64
    assert load_results(out) == results


def test_the_games_of_a_block_share_a_layout_and_each_block_draws_its_own(recorded):
    layouts = np.reshape([record.game.layout.name for record in recorded[2]], (12, 6))
    assert (layouts == layouts[:, :1]).all()
    assert len(set(layouts[:, 0])) == 12


def test_stars_by_colour_come_from_each_games_own_layout(recorded):
    results, _, records = recorded
    stars = Counter()
    for record in records:
        *_, end = record.positions()
        layout = record.game.layout
        for seat, label in enumerate(record.agents):
            for prize in layout.prizes:
                if prize.reward == "star" and set(prize.cells) <= set(end.sheet(seat)):
                    color = next(
                        c for c, its in layout.cells_by_color.items() if prize.cells[0] in its
                    )
                    stars[label, color] += 1
            stars[label, "all"] += end.stars[seat]
    for agent in results.agents:
        found = agent.habits.stars | {"all": sum(agent.habits.stars.values())}
        del found["big"]
        assert found == pytest.approx({key: stars[agent.label, key] / agent.games for key in found})


def test_compiled_agents_play_many_layouts_without_making_each(monkeypatch):
    made, make = [], Layout.__init__
    monkeypatch.setattr(Layout, "__init__", lambda *a, **k: made.append(1) or make(*a, **k))
    assert tournament(["greedy", "random"], 600, layout=HUGE).blocks == 300
    before = len(made)
    assert HUGE[0]
    assert before < len(made) < 100


def test_workers_give_the_result_of_one_process(recorded):
    assert tournament(["heuristic", "greedy", "random"], 24, layout=HUGE, workers=2) == recorded[0]


def test_only_the_same_family_resumes(tmp_path):
    def run(layout, **options):
        return tournament(["greedy", "random"], 130, layout=layout, **options)

    with pytest.raises(KeyboardInterrupt):
        run("standard@0:9", out=tmp_path, progress=interrupt)
    for other in "standard@0:8", "standard":
        with pytest.raises(JungleError, match="--layout has changed from 'standard@0:9 "):
            run(other, out=tmp_path, resume=True)
    assert run(LayoutFamily(list(range(9))), out=tmp_path, resume=True) == run("standard@0:9")


def test_the_default_line_up_is_the_agents_that_fit(capsys, tmp_path):
    main(["--layout", "standard@3,5,8", "--games", "1", "--max-rounds", "1", f"--out={tmp_path}"])
    labels = [agent.label for agent in load_results(tmp_path).agents]
    assert labels == ["random", "greedy", "heuristic", "mcts"]
    assert "mean over all 3 of this family" in " ".join(capsys.readouterr().out.split())


def test_games_that_are_saved_one_by_one_count_as_in_a_batch(tmp_path):
    def run(agent, **options):
        agents = {"quitter": agent, "greedy": "greedy"}
        return tournament(agents, 6, layout=HUGE, on_illegal="forfeit", **options)

    with pytest.raises(KeyboardInterrupt):
        run(TextQuitter, out=tmp_path, progress=interrupt)
    singly, batched = run(TextQuitter, out=tmp_path, resume=True), run(Quitter)
    assert singly.forfeits == batched.forfeits == 3
    assert singly.pairs == batched.pairs
    assert [one.habits for one in singly.agents] == [one.habits for one in batched.agents]
    assert compare(TextQuitter, layout=HUGE, max_games=2, on_illegal="forfeit").forfeits == 1


def test_a_comparison_is_about_the_whole_family():
    rote = knowing(LayoutFamily(range(2)))
    assert compare(rote, layout="standard@0:2")
    assert compare(rote, layout="standard@0:20").verdict == "not better"


def coverage(runs, games):
    """For an agent that is strong on half of 16 layouts: how often intervals hold its true score.

    The second interval takes games to be independent, as it may on one layout with fresh dice.
    """
    family = LayoutFamily(range(16))
    rote = knowing(family[:8], players=4)
    each = [
        score(rote, "random", games * runs // 16, 4, family[at : at + 1], at) for at in range(16)
    ]
    truth = np.mean([one.score for one in each])
    found = [score(rote, "random", games, 4, family, seed=100 + run) for run in range(runs)]
    ours = np.mean([one.low <= truth <= one.high for one in found])
    naive = np.mean(
        [abs(one.score - truth) <= 1.96 * (truth * (1 - truth) / games) ** 0.5 for one in found]
    )
    return ours, naive


def test_intervals_cover_the_mean_of_a_family_whose_layouts_differ():
    ours, naive = coverage(runs=40, games=64)
    assert ours >= 0.9 > naive


if __name__ == "__main__":
    print(coverage(runs=500, games=64))
