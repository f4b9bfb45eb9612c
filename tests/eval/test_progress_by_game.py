"""A language model's games are costly, so each is counted and saved by itself."""

import gzip
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import jungle_agents
from jungle_cli.commands import records as records_command
from jungle_env import AgentError, JungleError, read_records
from jungle_eval import compare, mistakes, tournament
from text_bots import model

DATA = Path(__file__).parents[1] / "data"
MODEL = "model=text_bots:model"
SETTINGS = {"games": 4, "layout": "mini", "on_illegal": "forfeit", "records": True}


class Server:
    def __init__(self, folder):
        self.log, self.switch = folder / "seeds", folder / "down"

    def games_asked(self):
        """The games that have called since the last time, each known by its agent's seed."""
        seeds = set(self.log.read_text().split()) if self.log.exists() else set()
        self.log.unlink(missing_ok=True)
        return seeds

    def down_after(self, games):
        return lambda done, total: done == games and self.switch.touch()


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path))
    return Server(tmp_path)


def interrupt_after(games):
    def progress(done, total):
        if done == games:
            raise KeyboardInterrupt

    return progress


class Steady(jungle_agents.TextAgent):
    """A text agent whose moves are those of an ordinary bot."""

    def __init__(self, game, seed):
        super().__init__(str, game)

    def act(self, state):
        return -1 if state.round >= 3 and state.turn_player == 1 else state.legal_actions()[0]


class Ordinary:
    act = Steady.act


@pytest.mark.parametrize("players", [2, 3])
def test_single_games_add_up_to_the_results_of_whole_chunks(players, tmp_path):
    seen, found = [], []
    for name, agent in ("ordinary", Ordinary()), ("text", Steady):
        seen.clear()
        agents, out = {"it": agent, "a": "greedy", "b": "random"}, tmp_path / name
        watch = {"out": out, "progress": lambda done, _: seen.append(done)}
        found.append(tournament(agents, players=players, **SETTINGS | {"games": 12}, **watch))
    ordinary, text = found
    assert seen == list(range(text.games + 1))
    assert [agent.prompt_version for agent in text.agents] == [1, None, None]
    assert text.forfeits > 0
    agents = tuple(replace(agent, prompt_version=None) for agent in text.agents)
    assert replace(text, agents=agents) == ordinary
    assert len({(tmp_path / n / "records.jsonl").read_bytes() for n in ("ordinary", "text")}) == 1


@pytest.mark.parametrize(("agent", "workers"), [(model, 1), (MODEL, 2)])
def test_a_server_that_goes_down_loses_only_the_games_under_way(agent, workers, server, tmp_path):
    agents, whole, out = [agent, "greedy", "random"], tmp_path / "whole", tmp_path / "out"
    expected = tournament(agents, out=whole, **SETTINGS)
    every_game = server.games_asked()
    with pytest.raises(AgentError, match="the server is down") as stop:
        tournament(agents, out=out, workers=workers, progress=server.down_after(3), **SETTINGS)
    assert "--resume" in " ".join(stop.value.__notes__)
    before = server.games_asked()
    server.switch.unlink()
    assert tournament(agents, out=out, resume=True, **SETTINGS) == expected
    after = server.games_asked()
    assert before | after == every_game
    assert len(before - after) >= 3
    assert len(before & after) <= (0 if workers == 1 else workers)
    assert (out / "records.jsonl").read_bytes() == (whole / "records.jsonl").read_bytes()


@pytest.mark.parametrize("packed", [False, True])
def test_games_saved_out_of_order_and_torn_records_cost_no_calls(packed, server, tmp_path):
    agents, out, settings = [MODEL, "greedy"], tmp_path / "out", SETTINGS | {"gzip": packed}
    expected = tournament(agents, out=tmp_path / "whole", **SETTINGS)
    with pytest.raises(KeyboardInterrupt):
        tournament(agents, out=out, progress=interrupt_after(3), **settings)
    (out / "progress/1.chunk").unlink()
    records = out / ("records.jsonl" + ".gz" * packed)
    records.write_bytes(records.read_bytes()[:50])
    server.games_asked()
    assert tournament(agents, out=out, resume=True, **settings) == expected
    assert len(server.games_asked()) == 2
    records.unlink()
    tournament(agents, out=out, resume=True, **settings)
    assert not server.games_asked()
    text = gzip.decompress(records.read_bytes()) if packed else records.read_bytes()
    assert text == (tmp_path / "whole" / "records.jsonl").read_bytes()


def test_another_prompt_version_is_not_resumed(tmp_path):
    def newer(game, seed):
        agent = model(game, seed)
        agent.prompt_version = 2
        return agent

    tournament({"it": model, "b": "greedy"}, out=tmp_path, **SETTINGS)
    with pytest.raises(JungleError, match="prompt version of agent 'it' has changed from 1 to 2"):
        tournament({"it": newer, "b": "greedy"}, out=tmp_path, resume=True, **SETTINGS)


def test_a_comparison_plays_no_game_after_the_deciding_block():
    seen, settings = [], {"layout": "mini", "on_illegal": "forfeit"}
    found = compare(Steady, progress=lambda done, _: seen.append(done), **settings)
    assert seen == list(range(1, found.games + 1))
    assert found == replace(compare(Ordinary(), **settings), prompt_version=1)


def test_mistakes_saves_each_game_and_judges_records_without_calls(server, tmp_path):
    settings = {"games": 4, "layout": "mini", "judge": "mcts", "on_illegal": "forfeit"}
    expected, out = (
        mistakes(MODEL, "greedy", out=tmp_path, concurrency=4, **settings),
        tmp_path / "out",
    )
    assert expected.prompt_version == 1
    with pytest.raises(KeyboardInterrupt):
        mistakes(MODEL, "greedy", out=out, progress=interrupt_after(3), **settings)
    with pytest.raises(JungleError, match="add --resume"):
        mistakes(MODEL, out=out, **settings)
    server.games_asked()
    # The opponent is that of the saved games, as greedy once was the default.
    assert mistakes(MODEL, out=out, resume=True, **settings) == expected
    assert len(server.games_asked()) == 1
    assert (out / "decisions.csv").read_bytes() == (tmp_path / "decisions.csv").read_bytes()
    again = mistakes(out / "games" / "records.jsonl", judge="mcts", name="model")
    assert (again.lost, again.forfeits) == (pytest.approx(expected.lost), expected.forfeits)
    assert not server.games_asked()
    text, ordinary = (mistakes(agent, "greedy", **settings) for agent in (Steady, Ordinary()))
    assert (text.lost, text.high) == pytest.approx((ordinary.lost, ordinary.high))


def test_a_data_set_has_as_many_games_as_were_asked_for(tmp_path):
    bot, out = tmp_path / "bot.py", tmp_path / "games.jsonl"
    bot.write_text(
        "import jungle_agents\n"
        "class Bot(jungle_agents.TextAgent):\n"
        "    def __init__(self, game, seed): super().__init__(str, game)\n"
        "    def act(self, state): return state.legal_actions()[0]\n"
    )
    records_command.main(["make", f"{bot}:Bot", "greedy", "--games", "3", "--out", str(out)])
    assert len(list(read_records(out))) == 3


def test_the_stored_sample_is_resumed(tmp_path):
    shutil.copy(DATA / "progress-v2.jsonl", tmp_path / "progress.jsonl")
    seen, agents = [], {"it": Steady, "greedy": "greedy"}
    watch = {"out": tmp_path, "resume": True, "progress": lambda done, _: seen.append(done)}
    results = tournament(agents, **SETTINGS, **watch)
    assert seen == [3, 4]
    assert results == tournament(agents, **SETTINGS | {"records": False})
