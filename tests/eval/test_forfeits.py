"""An illegal move that loses its game: in scores, reports, records and mistakes."""

import csv
from pathlib import Path

import numpy as np
import pytest

import jungle_agents
from jungle_cli.commands import compare as compare_command
from jungle_cli.commands import mistakes as mistakes_command
from jungle_cli.commands import records as records_command
from jungle_cli.commands import tournament as tournament_command
from jungle_env import AgentError, Game, IllegalActionError, JungleError, Record, read_records
from jungle_eval import compare, load_mistakes, load_results, mistakes, score, tournament
from jungle_eval.stats.intervals import ratio_interval
from jungle_play.session.catalog import Catalog
from jungle_play.session.record_file import RecordFile
from jungle_play.session.replay import Replay
from jungle_play.web.review_views import file_view, graph_view, review_view
from jungle_play.web.views import frame_view
from stored_results import holds_all_of

DATA = Path(__file__).parents[1] / "data"
FORFEIT = {"on_illegal": "forfeit"}
CHEAT = "tournament_bots:Cheat"


class First:
    def __init__(self, game, seed):
        self.game = game

    def act(self, state):
        return state.legal_actions()[0]


class Quitter(First):
    """Plays as First does, but gives up once it trails by three stars."""

    def act(self, state):
        if max(state.stars) - state.stars[state.turn_player] >= 3:
            raise IllegalActionError("I give up")
        return super().act(state)


class QuitterWithMemory(Quitter):
    def reset(self, seed):
        pass


class BatchSlip(First):
    def act_batch(self, observations, masks):
        return np.where(observations.sum(axis=1) % 23 == 0, -1, masks.argmax(axis=1))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_agent_that_always_forfeits_wins_nothing_in_any_of_its_seats(players):
    results = tournament({"cheat": CHEAT, "greedy": "greedy"}, 8, players, **FORFEIT)
    cheat, greedy = results.agents
    assert (cheat.score, cheat.forfeits, greedy.score, greedy.forfeits) == (0, cheat.games, 1, 0)
    assert results.pair("cheat", "greedy").score == 0
    assert cheat.margin.stars == -Game().layout.most_stars
    assert (results.truncated, results.length.counts) == (0, ())
    assert cheat.habits.endings["forfeited"] == greedy.habits.endings["opponent_forfeited"] == 1


def test_the_other_agents_share_the_win():
    results = tournament([CHEAT, "greedy", "random"], 6, 3, **FORFEIT)
    assert [agent.score for agent in results.agents] == [0, 0.5, 0.5]
    assert results.pair("greedy", "random").score == 0.5


def test_only_an_illegal_move_forfeits_and_only_on_request():
    class Broken(First):
        def act(self, state):
            raise ConnectionError("no server")

    with pytest.raises(AgentError, match="played illegally: I give up"):
        score(Quitter, games=20)
    with pytest.raises(AgentError, match="no server"):
        score(Broken, games=2, **FORFEIT)
    for run in score, compare, mistakes, tournament:
        with pytest.raises(JungleError, match="on_illegal must be"):
            run("greedy", on_illegal="ignore")


def test_giving_up_looks_no_better_than_playing_on():
    on, quitter, with_memory = (
        tournament({"it": agent, "random": "random"}, 40, **FORFEIT).agents[0]
        for agent in (First, Quitter, QuitterWithMemory)
    )
    assert quitter == with_memory
    assert 0 < quitter.forfeits < 40
    assert quitter.score <= on.score
    assert quitter.margin.stars < on.margin.stars
    assert all(quitter.habits.stars[part] <= stars for part, stars in on.habits.stars.items())
    assert sum(quitter.habits.endings.values()) == pytest.approx(1)


def test_a_batch_forfeits_only_its_offending_games_and_they_have_no_length(tmp_path):
    for name, agent in ("legal", First), ("slips", BatchSlip):
        agents = {"it": agent, "greedy": "greedy"}
        results = tournament(agents, 40, out=tmp_path / name, records=True, **FORFEIT)
    legal, slips = (list(read_records(tmp_path / n / "records.jsonl")) for n in ("legal", "slips"))
    rounds, games = [0] * 20, [0] * 20
    for number, (whole, record) in enumerate(zip(legal, slips, strict=True)):
        if record.forfeited is None:
            assert record == whole
            rounds[number // 2] += list(record.positions())[-1].round
            games[number // 2] += 1
        else:
            assert record.agents[record.forfeited] == "it"
            assert record.steps == whole.steps[: len(record.steps)]
    assert 0 < results.forfeits == 40 - sum(games) < 38
    length = results.length
    assert (length.rounds, length.low, length.high) == ratio_interval(rounds, games, 1)


def test_the_setting_changes_nothing_without_a_forfeit_but_must_stay_to_resume(tmp_path):
    agents = [First, "greedy"]
    results = tournament(agents, 10, out=tmp_path, **FORFEIT)
    assert results.to_json() == tournament(agents, 10).to_json()
    assert "forfeit" not in (tmp_path / "results.html").read_text()
    with pytest.raises(JungleError, match="--on-illegal has changed from 'forfeit' to 'raise'"):
        tournament(agents, 10, out=tmp_path, resume=True)
    tournament(agents, 10, out=tmp_path / "plain")
    with pytest.raises(JungleError, match="--on-illegal has changed from 'raise' to 'forfeit'"):
        tournament(agents, 10, out=tmp_path / "plain", resume=True, **FORFEIT)


def test_every_report_counts_forfeits(tmp_path, capsys):
    flags = ["--on-illegal", "forfeit"]
    agents = [f"cheat={CHEAT}", "greedy"]
    tournament_command.main([*agents, "--games", "6", "--out", str(tmp_path), *flags])
    texts = [(tmp_path / f"results.{kind}").read_text() for kind in ("html", "md", "tex")]
    for text in capsys.readouterr().out, *texts:
        assert "cheat forfeited 6 of its 6 games" in text
        assert "forfeits" in text.replace("forfeits.", "")
    with (tmp_path / "results-agents.csv").open() as file:
        assert [row["forfeits"] for row in csv.DictReader(file)] == ["6", "0"]
    assert load_results(tmp_path).agent("cheat").forfeits == 6

    with pytest.raises(SystemExit, match="1"):
        compare_command.main([*agents, *flags])
    games = compare(CHEAT, **FORFEIT).games
    assert f"{games} by cheat, 0 by greedy" in capsys.readouterr().out
    mistakes_command.main([agents[0], "--games", "4", "--out", str(tmp_path), *flags])
    for text in capsys.readouterr().out, (tmp_path / "mistakes.html").read_text():
        assert "cheat forfeited 4 of the games" in text


def test_a_score_and_a_comparison_count_the_opponents_forfeits_too():
    for found in score("random", CHEAT, 6, 3, **FORFEIT), compare("random", CHEAT, **FORFEIT):
        assert (found.score, found.forfeits, found.opponent_forfeits) == (1, 0, found.games)


def test_a_protocol_with_forfeits_does_not_pass_for_the_protocol(tmp_path):
    class Never(First):
        def act_batch(self, observations, masks):
            return masks.argmin(axis=1)

    tournament([Never], protocol="v1", out=tmp_path, **FORFEIT)
    text = (tmp_path / "results.md").read_text()
    assert "protocol v1 with forfeits" in text
    assert "not a result of the protocol itself" in text


def test_a_forfeit_gives_away_all_the_win_chance_in_play_and_in_a_file(tmp_path):
    tournament([f"it={CHEAT}", "greedy"], 6, out=tmp_path, records=True, **FORFEIT)
    ends = [list(record.positions())[-1] for record in read_records(tmp_path / "records.jsonl")]
    best = [np.nanmax(list(jungle_agents.win_chances(end).values())) for end in ends]
    played = mistakes(f"it={CHEAT}", "greedy", 6, out=tmp_path, **FORFEIT)
    for report in played, mistakes(tmp_path / "records.jsonl", name="it"):
        assert report.lost == pytest.approx(np.mean(best), abs=1e-5)
        assert (report.forfeits, report.opponent_forfeits, report.unfinished) == (6, 0, 0)
        assert (report.costliest[0].played, report.costliest[0].played_chance) == ("forfeit", 0)
    assert load_mistakes(tmp_path) == played
    assert mistakes(tmp_path / "records.jsonl", name="greedy").opponent_forfeits == 6


def test_a_forfeit_gives_away_the_win_chance_of_all_the_agents_seats(tmp_path):
    tournament([f"it={CHEAT}", "greedy"], 6, 3, out=tmp_path, records=True, **FORFEIT)
    # Each seat has about a third. The offending seats alone would give about two ninths.
    assert mistakes(tmp_path / "records.jsonl", name="it").lost == pytest.approx(1 / 3, abs=0.05)


def test_only_the_seat_that_is_to_move_can_have_forfeited():
    record = next(read_records(DATA / "records-v2.jsonl"))
    assert Record(record.game, record.steps, record.agents, forfeited=record.forfeited) == record
    with pytest.raises(JungleError, match=r"forfeited: is \d, but .* player \d is to move"):
        Record(record.game, record.steps, forfeited=1 - record.forfeited)
    with pytest.raises(JungleError, match="a die is to be rolled"):
        Record(record.game, [], forfeited=0)


def test_arrays_pay_a_forfeit_as_the_environments_do(tmp_path, capsys):
    sample, out = str(DATA / "records-v2.jsonl"), tmp_path / "arrays.npz"
    records_command.main(["check", sample])
    assert "2 forfeited" in capsys.readouterr().out
    records_command.main(["arrays", sample, "--out", str(out)])
    with np.load(out) as arrays, np.load(DATA / "arrays-v3.npz") as stored:
        assert all(np.array_equal(arrays[name], stored[name]) for name in {*stored} - {"format"})
        is_offender = arrays["player"] == arrays["forfeited"][arrays["game"]]
        assert np.array_equal(arrays["returns"], np.where(is_offender, -1, 1))
        assert np.array_equal(arrays["rewards"] != 0, arrays["terminated"])
        assert not arrays["truncated"].any()


def test_the_replay_page_says_who_forfeited():
    file = RecordFile("games", (DATA / "records-v2.jsonl").read_bytes())
    record = file.record(1)
    listed = file_view(file, 1, "", "")["games"][0]
    assert (listed["forfeited"], listed["winners"]) == (record.forfeited, [1 - record.forfeited])
    assert file.select("quitter", "lost") == [1, 2]
    replay = Replay(record, Catalog())
    assert frame_view(replay, 10**6)["headline"].startswith("quitter made no legal move")
    assert graph_view(replay)["points"][-1]["chances"][record.forfeited] == 0
    assert review_view(replay)["costly"][-1]["frame"] == len(replay.frames) - 1


def test_the_stored_samples_open_whole():
    for load, name in (load_results, "results-v2.json"), (load_mistakes, "mistakes-v2.json"):
        found = load(DATA / name)
        assert found.forfeits > 0
        assert holds_all_of(found, DATA / name)
    lines = [record.to_json() for record in read_records(DATA / "records-v2.jsonl")]
    assert lines == (DATA / "records-v2.jsonl").read_text().splitlines()
