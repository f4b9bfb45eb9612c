"""Every form in which an agent can be named."""

import runpy
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_agents import built_in_names, load
from jungle_agents.loading.built_in import BUILT_IN_AGENTS
from jungle_env import Game, JungleError
from jungle_play.session.catalog import Catalog
from positions import JOKER, Position

GAME, STATE = Game(), Position([JOKER] * 5).state
WEIGHTS = Path(__file__).parents[1] / "data" / "weights-v1.safetensors"
BOT = """
class Bot:
    def __init__(self, game, seed, depth=1, style="café", bold=False):
        self.made_with = game, seed, depth, style, bold

    def act(self, state):
        return state.legal_actions()[0]

def broken(game, seed):
    raise KeyError("oops")

def empty(game, seed):
    return None
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own_bot.py").write_text(BOT, encoding="utf-8")


def test_every_built_in_name_loads_in_any_letter_case():
    assert built_in_names(GAME)[:3] == ["random", "greedy", "heuristic"]
    for name in built_in_names(GAME):
        assert load(f" {name.upper()} ", GAME).act(STATE) == load(name, GAME).act(STATE)


@pytest.mark.parametrize("name", ["own_bot:Bot", "own_bot.py:Bot", "./own_bot.py:Bot"])
def test_a_factory_gets_the_game_the_seed_and_typed_options(name):
    assert load(name, GAME, 7).made_with == (GAME, 7, 1, "café", False)
    agent = load(f"{name},depth=3, style = wild,bold=True", GAME)
    assert repr(agent.made_with[2:]) == "(3, 'wild', True)"
    assert load(f"{name},depth=3", GAME, depth=0.5).made_with[2] == 0.5


def test_a_factory_or_an_agent_can_be_given_itself():
    agent = runpy.run_path("own_bot.py")["Bot"](GAME, 0)
    assert load(agent, GAME) is agent
    assert load(type(agent), GAME, 4, depth=2).made_with[1:3] == (4, 2)
    with pytest.raises(JungleError, match="takes no options"):
        load(agent, GAME, depth=2)
    with pytest.raises(JungleError, match="made for"):
        load(load("greedy", Game(3)), GAME)


@pytest.mark.parametrize("run", ["run", "my run", "lr=1,seed=2"])
def test_weights_are_named_by_file_or_run_folder(run):
    Path(run).mkdir()
    file = shutil.copy(WEIGHTS, Path(run, "agent.safetensors"))
    expected = load(WEIGHTS, GAME).act(STATE)
    for name in (run, Path(run), file, str(file), f"{run},sample=false", f"{file},sample=false"):
        assert load(name, GAME).act(STATE) == expected


@pytest.mark.parametrize("name", ["Saved.PY", "bot.v2.py", "my-bot.py", "random.py"])
def test_a_bot_file_may_have_any_name_and_is_read_as_windows_saves_it(name):
    Path(name).write_text(BOT, encoding="utf-8-sig", newline="\r\n")
    assert load(f"{name}:Bot", GAME).made_with[3] == "café"


def test_a_bot_file_finds_its_neighbours_and_is_read_anew_when_edited():
    Path("bots").mkdir()
    Path("own_bot.py").rename("bots/own_bot.py")
    for depth in (2, 30):
        Path("bots/main.py").write_text(
            f"import own_bot\nmake = lambda *given: own_bot.Bot(*given, {depth})"
        )
        assert load("bots/main.py:make", GAME).made_with[2] == depth


def test_options_change_how_heuristic_plays():
    names = ("heuristic,coconut=100", "heuristic,flower=100")
    played = [GAME.action_names[load(name, GAME).act(STATE)] for name in names]
    assert played == ["color:pink", "color:green"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("", "unknown agent"),
        (None, "needs a name"),
        ("greedy,depth=2", "unknown option 'depth': it takes none"),
        ("greedy,depth", "name=value"),
        ("heuristic,endng=2", "did you mean 'ending'"),
        ("heuristic,ending=nan", "ending must be a number"),
        ("heuristic,ending=1,ending=2", "given twice"),
        ("missing.safetensors", "cannot be read"),
        ("runs/ppo-9", "no such file or folder"),
        (str(WEIGHTS.parent / "run-v1"), "holds no agent.safetensors"),
        (str(WEIGHTS.parent / "run-v1" / "checkpoint.safetensors"), "is a training checkpoint"),
        ("~no-such-user/a.safetensors", "cannot be read"),
        ("missing.py:make", "cannot be read"),
        ("own_bot.py", "name the factory too"),
        ("no_such_module:make", "cannot be imported: ModuleNotFoundError"),
        ("own_bot.py:Bott", "did you mean 'Bot'"),
        ("own_bot.py:Bot,dept=2", "did you mean 'depth'"),
        ("own_bot.py:broken", "raised KeyError"),
        ("own_bot.py:empty", "no act method"),
    ],
)
def test_a_bad_name_is_explained(source, message):
    with pytest.raises(JungleError, match=message):
        load(source, GAME)


@pytest.mark.parametrize(
    ("code", "message"), [("def (", "SyntaxError"), ("raise SystemExit(3)", "SystemExit")]
)
def test_a_file_that_cannot_be_imported_is_explained(code, message):
    Path("bad.py").write_text(code)
    with pytest.raises(JungleError, match=f"bad.py.*cannot be imported: {message}"):
        load("bad.py:make", GAME)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(["zq", ",", "=", ":", ".py", ".safetensors", "~zq", "\0", " ", "é" * 300])
    )
)
def test_no_garbled_name_gives_another_kind_of_error(parts):
    with pytest.raises(JungleError):
        load("".join(parts), GAME)


def test_a_newly_shipped_agent_can_be_named_and_is_offered_but_joins_no_line_up(monkeypatch):
    monkeypatch.setitem(BUILT_IN_AGENTS, "ppo-next", BUILT_IN_AGENTS["ppo"])
    assert load("PPO-next,sample=true", GAME).game == GAME
    assert built_in_names(GAME) == ["random", "greedy", "heuristic", "mcts", "ppo", "expert"]
    assert "ppo-next" in Catalog().agents(GAME)
    assert "ppo-next" not in Catalog().agents(Game(layout="patterns"))
