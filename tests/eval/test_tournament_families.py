"""Tournaments, scores and comparisons in which each block draws its layout from a family."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from jungle_agents import TextAgent
from jungle_cli.commands.tournament import main
from jungle_env import Game, JungleError, Layout, LayoutFamily, read_records
from jungle_eval import compare, load_results, score, tournament
from jungle_eval.runner.chunks import Outcomes, play_chunk
from jungle_eval.runner.entrants import labelled
from jungle_eval.runner.jobs import Job
from jungle_eval.runner.plan import Plan, one_among_copies
from jungle_eval.runner.tally import count
from jungle_eval.runner.workers.packing import pack
from jungle_eval.tournaments.protocol import protocol_plan
from jungle_eval.tournaments.summary import score_of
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
    results = tournament(["heuristic", "greedy", "random"], 12, layout=HUGE, out=out, records=True)
    return results, out, list(read_records(out / "records.jsonl"))


def test_results_name_their_family(recorded):
    results, out, _ = recorded
    assert (results.layout, results.layout_fingerprint) == (HUGE.name, HUGE.fingerprint)
    assert results.family_size == 2**64
    assert load_results(out) == results


def test_the_games_of_a_block_share_a_layout_and_each_block_draws_its_own(recorded):
    layouts = np.reshape([record.game.layout.name for record in recorded[2]], (6, 6))
    assert (layouts == layouts[:, :1]).all()
    assert len(set(layouts[:, 0])) == 6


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


def test_a_workers_copy_of_a_job_plays_the_same_games():
    job = Job(replace(protocol_plan("unseen-v1", ["greedy"], Game(), None, None, 200), games=24))
    assert pack(job).play(1) == job.play(1)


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


def test_a_comparison_and_a_score_are_about_the_whole_family():
    rote = knowing(LayoutFamily(range(2)))
    assert compare(rote, "random", threshold=0.7, layout="standard@0:2")
    assert compare(rote, "random", threshold=0.7, layout="standard@0:20").verdict == "not better"
    assert score(rote, "random", 60, layout="standard@0:20").high < 0.7


def outcomes_of(agent, layout, games, seed):
    """The games of `score` against three `random`, in one batch, which is far quicker."""
    entrants, seatings = (labelled(agent), labelled("random")), one_among_copies(4)
    plan = Plan(Game(4, layout), entrants, *seatings, games, seed, 200, chunk_games=games)
    outcomes = play_chunk(plan, 0)
    return plan, outcomes, outcomes.win_shares[plan.seatings_of(plan.games_of(0)) == 0]


def coverage(runs, games):
    """For an agent that is strong on half of 16 layouts: how often intervals hold its true score.

    The truth gives each layout the same weight, and comes from other dice. The second interval
    ignores that games share layouts: it is the one for as many independent games.
    """
    family = LayoutFamily(range(16))
    rote = knowing(family[:8], players=4)
    _, others, shares = outcomes_of(rote, family, runs * games // 2, seed=1)
    truth = np.mean([shares[np.equal(others.layout_seeds, seed)].mean() for seed in family.seeds])
    plan, outcomes, _ = outcomes_of(rote, family, runs * games, seed=2)
    arrays = {name: one for name, one in vars(outcomes).items() if isinstance(one, np.ndarray)}
    ours, naive = [], []
    for run in np.split(np.arange(runs * games), runs):
        tally = count(plan, Outcomes(**{name: one[run] for name, one in arrays.items()}))
        found = score_of(plan, tally, 0)
        ours.append(found.low <= truth <= found.high)
        naive.append(abs(found.score - truth) <= 1.96 * (truth * (1 - truth) / games) ** 0.5)
    return np.mean(ours), np.mean(naive)


def test_intervals_cover_the_mean_of_a_family_whose_layouts_differ():
    ours, naive = coverage(runs=50, games=40)
    assert ours > 0.92
    assert naive < 0.85


if __name__ == "__main__":
    for games in 40, 120:
        print(games, *coverage(runs=400, games=games))
