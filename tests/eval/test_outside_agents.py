"""A bot is ordinary Python, but gets its own modules and cannot move or falsify a result."""

import hashlib
import pickle
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import gymnasium
import pytest

from jungle_agents import TextAgent, load
from jungle_cli.commands import compare
from jungle_env import AgentError, Game, JungleError
from jungle_eval import load_results, tournament

STATE = Game().position(table=["joker"] * 5)
BOT = """
import importlib, os, pickle, random, sys
from pathlib import Path
{top}
class Bot:
    def __init__(self, game, seed, weights=None):
        {factory}
    def act(self, state):
        {act}
        return state.legal_actions()[{index}]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Give each test the import path and the free names of a new program."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [one for one in sys.path if "pytest-" not in one])
    for name in list(sys.modules):
        if name.partition(".")[0] in ("bot", "model", "helper", "parts", "src", "deep", "v1"):
            del sys.modules[name]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def bot(path="bot.py", top="", factory="pass", act="pass", index="0"):
    write(path, BOT.format(top=top, factory=factory, act=act, index=index))
    return f"{path}:Bot"


def pairs(first, second, **options):
    return tournament({"a": first, "b": second}, 66, max_rounds=4, **options).pairs


def first_against_last():
    return pairs(bot("first.py"), bot("last.py", index="-1"))


def versions(**code):
    for name, index in ("v1", 0), ("v2", -1):
        for module in "model", "parts/inner", "src/deep":
            write(f"{name}/{module}.py", f"INDEX = {index}\nclass Net: index = {index}")
        write(f"{name}/helper.py", "def index():\n    import model\n    return model.INDEX")
    return [bot(f"{name}/bot.py", **code) for name in ("v1", "v2")]


@pytest.mark.parametrize(
    "code",
    [
        {"top": "import model", "index": "model.INDEX"},
        {"factory": "import model; self.index = model.INDEX", "index": "self.index"},
        {"act": "from model import INDEX", "index": "INDEX"},
        {"top": "from concurrent.futures import ThreadPoolExecutor; import helper"}
        | {"index": "ThreadPoolExecutor().submit(helper.index).result()"},
        {"act": "import parts.inner", "index": "parts.inner.INDEX"},
        {"top": "import helper", "index": "helper.index()"},
        {"index": "importlib.import_module('model').INDEX"},
        {"top": "import model", "index": "pickle.loads(pickle.dumps(model.Net())).index"},
        {
            "top": "sys.path.insert(0, str(Path(__file__).parent / 'src'))",
            "act": "import deep",
            "index": "deep.INDEX",
        },
        {"top": "sys.path.append(str(Path(__file__).parent / 'src')); import deep"}
        | {"index": "deep.INDEX"},
    ],
)
def test_each_bot_gets_its_own_modules(code):
    names, legal = versions(**code), STATE.legal_actions()
    agents = [load(name, Game()) for name in names]
    assert [agent.act(STATE) for agent in agents] == [legal[0], legal[-1]]
    assert pairs(*names) == first_against_last()


def test_a_pickle_that_names_a_helper_gets_the_bots_own():
    names = versions(index="pickle.loads(b'cparts.inner\\nNet\\n.').index")
    assert pairs(*names) == first_against_last()


def test_a_bot_whose_names_are_free_is_imported_as_python_does():
    write("v1/model.py", "INDEX = -1")
    agent = load(bot("v1/bot.py", top="import model"), Game())
    assert type(agent) is sys.modules["bot"].Bot
    assert sys.modules["model"].INDEX == -1
    assert b"jungle" not in pickle.dumps(agent)


def test_a_bots_thread_gets_its_own_helpers_between_calls():
    top = "from concurrent.futures import ThreadPoolExecutor; import helper"
    factory = "self.later = [lambda: ThreadPoolExecutor().submit(helper.index).result()]"
    agents = [load(name, Game()) for name in versions(top=top, factory=factory)]
    assert [agent.later[0]() for agent in agents * 2] == [0, -1, 0, -1]


def test_a_bot_may_wait_for_a_thread_that_plays_games():
    top = "from concurrent.futures import ThreadPoolExecutor; import jungle_eval"
    inner = "jungle_eval.score, 'first.py:Bot', 'random', 2"
    bot("first.py")
    name = bot(top=top, factory=f"ThreadPoolExecutor().submit({inner}).result(60)", index="-1")
    assert pairs("first.py:Bot", name) == first_against_last()


@pytest.mark.parametrize("place", ["top", "factory"])
def test_a_library_unpickles_the_bots_class_and_not_the_callers(place, monkeypatch):
    monkeypatch.setitem(sys.modules, "model", callers := ModuleType("model"))
    code = {place: "global NET; NET = pickle._loads(b'cmodel\\nNet\\n.')", "index": "NET.index"}
    assert pairs(*versions(**code)) == first_against_last()
    assert sys.modules["model"] is callers


def test_workers_keep_a_module_and_a_loaded_bot_apart():
    _, second = versions(
        top="sys.path.insert(0, os.path.dirname(__file__))", act="import model", index="model.INDEX"
    )
    agent = pickle.loads(pickle.dumps(load(second, Game())))
    assert pairs("v1.bot:Bot", agent, workers=2) == first_against_last()


def run(code, folder="."):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).split()


STORE = """
import json, torch, model, parts.inner
def store(agent):
    things, here = [model.Net(), parts.inner.Net(), agent], Path(__file__).parent
    (here / "c").write_bytes(pickle.dumps(things))
    (here / "python").write_bytes(pickle._dumps(things))  # as joblib does
    (here / "json").write_text(json.dumps([f"{type(one).__module__}" for one in things]))
    torch.save(things, here / "torch")
    return torch.load(here / "torch", weights_only=False)[1].index
"""
READ = """
import json, pickle, sys, zipfile
files = open("c", "rb"), open("python", "rb"), zipfile.ZipFile("torch").open("torch/data.pkl")
for net, inner, _ in map(pickle.load, files):
    print(net.index, inner.index)
print(*json.load(open("json")), any("jungle" in name for name in sys.modules if name[0] != "_"))
"""


def test_what_a_bot_stores_opens_in_a_program_without_junglefeest():
    pytest.importorskip("torch")
    names = versions(top=STORE, index="store(self)")
    played = tournament(names, 2, max_rounds=1).pairs[0]
    assert played.games == 2
    for folder, index in ("v1", "0"), ("v2", "-1"):
        Path(folder, "bot.py").write_text("class Bot: pass")
        moved = Path(folder).rename(f"moved-{folder}")
        assert run(READ, moved) == [index] * 6 + ["model", "parts.inner", "bot", "False"]


FAST = """
import numba

@numba.njit(cache=True)
def inner(count):
    return {} if count < 1 else inner(count - 1)

@numba.njit(cache=True)
def pick(count):
    return inner(count)
"""
PLAY = """
import jungle_agents, jungle_env
state = jungle_env.Game().position(table=["joker"] * 5)
print(*(jungle_agents.load(name, state.game).act(state) for name in {}))
"""


def test_numbas_cache_serves_later_programs_and_keeps_two_bots_apart():
    top = "import fast; from concurrent.futures import ThreadPoolExecutor"
    names = versions(top=top, index="ThreadPoolExecutor().submit(fast.pick, 3).result()")
    legal = STATE.legal_actions()
    for name, index in zip(names, (0, -1), strict=True):
        write(Path(name).parent / "fast.py", FAST.format(index))
        run(PLAY.format([name]))
    assert run(PLAY.format(names)) == [str(legal[0]), str(legal[-1])]
    Path("v2").rename("v3")
    code = "import fast; print(fast.pick(3), len(fast.pick.stats.cache_hits))"
    assert run(code, "v3") == ["-1", "1"]


def test_a_loaded_bot_can_be_pickled_for_another_program():
    code = {"top": "import parts.inner", "factory": "self.net = parts.inner.Net()"}
    agents = [load(name, Game()) for name in versions(**code)]
    Path("agents").write_bytes(pickle.dumps(agents))
    code = "import pickle; print(*(one.net.index for one in pickle.load(open('../agents', 'rb'))))"
    assert run(code, "v1") == ["0", "-1"]


def test_a_bots_modules_may_import_each_other():
    write("parts/__init__.py", "")
    write("parts/one.py", "from parts import two")
    write("parts/two.py", "from . import one\nINDEX = -1")
    name = bot(top="from parts import one", index="one.two.INDEX")
    assert load(name, Game()).act(STATE) == STATE.legal_actions()[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_bot_gets_its_own_objects_back_from_a_pool():
    factory = "with get_context('fork').Pool(1) as p: self.net = p.apply_async(model.Net).get(60)"
    names = versions(top="import model; from multiprocessing import get_context", factory=factory)
    assert [load(name, Game()).net.index for name in names] == [0, -1]


def test_an_agent_cannot_be_given_any_file_that_the_run_writes():
    tournament(["a=random", "a=greedy", "random"], 2, max_rounds=1, out="first", records=True)
    name = bot(factory="open(weights, 'w').close()", act="1 / 0")
    for file in (
        *(one.name for one in Path("first").iterdir()),
        "position.json",
        "../out/Results.JSON",
    ):
        with pytest.raises(JungleError, match="the run itself writes that file"):
            pairs(f"{name},weights=out/{file}", "random", out="out", records=True)
    assert not Path("out").exists()


def test_transcripts_cannot_take_the_place_of_the_results():
    agent = TextAgent(lambda messages: 1 / 0, Game(), transcripts="out/results.json")
    with pytest.raises(JungleError, match=r"transcripts=.*results\.json: the run itself writes"):
        pairs(agent, "random", out="out")


def test_an_edited_helper_stops_the_run_is_read_anew_and_ends_a_resume():
    name, _ = versions(top="import helper", index="helper.index()")
    edit = lambda played, _: played and write("v1/model.py", "INDEX = 1")  # noqa: E731
    with pytest.raises(JungleError, match=r"model\.py has changed"):
        tournament({"a": name, "b": "random"}, 600, max_rounds=1, out="out", progress=edit)
    assert load(name, Game()).act(STATE) == STATE.legal_actions()[1]
    with pytest.raises(JungleError, match=r"model\.py of agent 'a' has changed"):
        tournament({"a": name, "b": "random"}, 600, max_rounds=1, out="out", resume=True)


@pytest.mark.parametrize(("place", "workers"), [("top", 2), ("factory", 1), ("act", 1)])
def test_results_land_in_their_folder_although_a_bot_changes_the_working_one(place, workers):
    start, expected = Path.cwd(), first_against_last()
    code = {place: "os.chdir(Path(__file__).parent)", "index": "__import__('model').INDEX"}
    assert pairs(*versions(**code), out="out", workers=workers) == expected
    assert Path.cwd() != start
    assert load_results(start / "out").pairs == expected


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_environment_finds_its_opponent_again_after_that_has_changed_folder(make):
    name = bot("v1/bot.py", top="os.chdir(Path(__file__).parent)")
    env = make("jungle_env:Junglefeest-v0", opponents=name)
    assert env.reset(seed=1)[1]["action_mask"].any()


@pytest.mark.parametrize("place", ["top", "factory"])
def test_global_draws_do_not_depend_on_the_workers(place):
    draw = "import torch; global SALT; SALT = random.randrange(99) + int(torch.randint(99, ()))"
    index = "(SALT + random.randrange(99)) % len(state.legal_actions())"
    name = bot(index=index, **{place: draw})
    assert pairs(name, "random", workers=2) == pairs(name, "random")


def test_an_option_reaches_the_bot_as_typed_beside_a_changing_folder_of_that_name():
    write("eval/log", "begun")
    factory = "assert weights == 'eval'; open('eval/log', 'a').write('made')"
    name = f"{bot(factory=factory)},weights=eval"
    assert pairs(name, bot("z.py", index="-1")) == first_against_last()


MODEL = """
import random, server
from jungle_agents import TextAgent

def index():
    import model
    return model.INDEX, __file__.split("/")[-2]

class Model(TextAgent):
    def __init__(self, game, seed):
        super().__init__(lambda messages: server.answer(self.move, index()), game)

    def act(self, state):
        self.move = state.game.action_names[random.choice(state.legal_actions())]
        return super().act(state)
"""


def test_overlapping_games_keep_their_global_draws_and_their_modules(monkeypatch):
    def answer(move, found):
        seen.add(found)
        time.sleep(0.001)
        return f"Move: {move}"

    def play(concurrency):
        names = ["v1/llm.py:Model", "v2/llm.py:Model"]
        results = tournament(names, 4, max_rounds=3, concurrency=concurrency)
        return results.pairs, [agent.habits for agent in results.agents]

    seen, server, before = set(), ModuleType("server"), random.getstate()
    server.answer = answer
    monkeypatch.setitem(sys.modules, "server", server)
    versions()
    write("v1/llm.py", MODEL)
    write("v2/llm.py", MODEL)
    assert play(4) == play(1)
    assert (seen, random.getstate()) == ({(0, "v1"), (-1, "v2")}, before)


def test_text_agents_in_environments_wait_together():
    barrier = threading.Barrier(3, timeout=60)

    def ask(messages):
        barrier.wait()
        raise ConnectionError("all three were waiting")

    def play(_):
        env = gymnasium.make("jungle_env:Junglefeest-v0", opponents=TextAgent(ask, Game()))
        with pytest.raises(AgentError, match="all three were waiting"):
            info = env.reset(seed=0)[1]
            while True:
                info = env.step(info["action_mask"].argmax())[-1]

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(play, range(3)))


@pytest.mark.parametrize("option", ["net/index", "./net"])
def test_an_options_file_is_hashed_and_must_not_change(option):
    write("net/index", "0")
    read = "path = Path(weights); self.index = int((path / 'index' if path.is_dir() else path).read_text())"  # noqa: E501
    names = f"{bot(factory=read, index='self.index')},weights={option}", bot("z.py", index="-1")
    assert pairs(*names, out="out") == first_against_last()
    with pytest.raises(JungleError, match="index has changed"):
        pairs(*names, progress=lambda *_: write("net/index", "-1"))
    digest = hashlib.sha256(b"0").hexdigest()
    if option == "./net":
        digest = hashlib.sha256(f"{digest}  index\n".encode()).hexdigest()
    assert load_results("out").agent("a").option_sha256 == {"weights": digest}
    with pytest.raises(JungleError, match="option 'weights' of agent 'a' names has changed"):
        pairs(*names, out="out", resume=True)


@pytest.mark.parametrize("ending", ["sys.exit()", "raise GeneratorExit"])
@pytest.mark.parametrize(
    ("place", "kind"), [("top", JungleError), ("factory", JungleError), ("act", AgentError)]
)
def test_any_exception_is_the_agents_fault(place, kind, ending):
    with pytest.raises(kind, match="Exit"):
        pairs(bot(**{place: ending}), "random", out="out")


@pytest.mark.parametrize("ending", ["sys.exit(0)", "sys.exit(1)", "1 / 0"])
@pytest.mark.parametrize("place", ["top", "factory", "act"])
def test_compare_gives_no_verdict_for_a_bot_that_raises_or_exits(place, ending, capsys):
    with pytest.raises(SystemExit) as stop:
        compare.main([bot(**{place: ending})])
    assert (stop.value.code, capsys.readouterr().out) == (2, "")


def test_a_bug_in_compare_is_no_verdict(monkeypatch, capsys):
    monkeypatch.setattr("jungle_eval.tournaments.compare.compare", None)
    with pytest.raises(SystemExit) as stop:
        compare.main(["random"])
    assert stop.value.code == 2
    assert "Traceback" in capsys.readouterr().err
