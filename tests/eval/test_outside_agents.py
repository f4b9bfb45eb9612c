"""An outside agent has its own modules, and can change neither a result nor where it goes."""

import hashlib
import os
import pickle
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import gymnasium
import numpy as np
import pytest

from jungle_agents import TextAgent, load
from jungle_env import AgentError, Game, JungleError
from jungle_eval import load_results, tournament

JUNGLE = Path(sys.executable).with_name("jungle")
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
    monkeypatch.chdir(tmp_path)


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
        {"act": "from . import model", "index": "model.INDEX"},
        {"act": "import parts.inner", "index": "parts.inner.INDEX"},
        {"top": "import helper", "index": "helper.index()"},
        {"index": "importlib.import_module('model').INDEX"},
        {"top": "import model", "index": "pickle.loads(pickle.dumps(model.Net())).index"},
        {
            "top": "sys.path.insert(0, str(Path(__file__).parent / 'src'))",
            "act": "import deep",
            "index": "deep.INDEX",
        },
    ],
)
def test_each_bot_gets_its_own_modules(code, monkeypatch):
    monkeypatch.setitem(sys.modules, "model", ModuleType("model"))
    names, legal = versions(**code), STATE.legal_actions()
    agents = [load(name, Game()) for name in names]
    assert [agent.act(STATE) for agent in agents] == [legal[0], legal[-1]]
    assert pairs(*names) == first_against_last()


def test_a_pickle_that_names_a_helper_gets_the_bots_own():
    names = versions(index="pickle.loads(b'cparts.inner\\nNet\\n.').index")
    assert pairs(*names) == first_against_last()
    assert "parts" not in sys.modules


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
    code = "import pickle; print(*(one.net.index for one in pickle.load(open('agents', 'rb'))))"
    assert run(code) == ["0", "-1"]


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


def test_an_edited_helper_is_read_anew_and_ends_a_resume():
    name, _ = versions(top="import helper", index="helper.index()")
    edit = lambda *_: write("v1/model.py", "INDEX = 1")  # noqa: E731
    assert pairs(name, bot(index="-1"), out="out", progress=edit) == first_against_last()
    assert load(name, Game()).act(STATE) == STATE.legal_actions()[1]
    with pytest.raises(JungleError, match=r"model\.py of agent 'a' has changed"):
        pairs(name, "bot.py:Bot", out="out", resume=True)


@pytest.mark.parametrize("place", ["top", "factory", "act"])
def test_what_a_bot_does_to_the_process_stays_with_it(place, tmp_path):
    mess = (
        "os.chdir(Path(__file__).parent); os.environ['BOT_INDEX'] = Path('index').read_text(); "
        "sys.stdout = None; import numpy; numpy.seterr(all='raise')"
    )
    write("v1/index", "0")
    write("v2/index", "-1")
    index = "int(os.environ['BOT_INDEX']) * -int(Path('index').read_text())"
    before = tmp_path, sys.stdout, np.geterr(), None
    assert pairs(*versions(index=index, **{place: mess}), out="out") == first_against_last()
    assert (Path.cwd(), sys.stdout, np.geterr(), os.environ.get("BOT_INDEX")) == before
    assert Path("out/results.json").exists()


def test_global_draws_repeat_whatever_another_thread_does():
    code = {
        "top": "SALT = random.randrange(99)",
        "factory": "self.salt = SALT + random.randrange(99)",
        "index": "(self.salt + random.randrange(99)) % len(state.legal_actions())",
    }
    names = [bot(f"bot{number}.py", **code) for number in range(3)]
    with ThreadPoolExecutor(2) as threads:
        together = list(threads.map(lambda name: pairs(name, "random"), names[1:]))
    assert together == [pairs(names[0], "random")] * 2


def test_a_loaded_bot_keeps_its_changes_for_games_but_not_for_direct_calls():
    name = bot(top="os.environ['BOT_INDEX'] = '-1'", index="int(os.getenv('BOT_INDEX', 0))")
    agent = load(name, Game())
    assert agent.act(STATE) == STATE.legal_actions()[0]
    assert pairs(bot("first.py"), agent) == first_against_last()


MODEL = """
import os, random, server
from jungle_agents import TextAgent
os.environ["BOT_KEY"] = "key"

class Model(TextAgent):
    def __init__(self, game, seed):
        super().__init__(lambda messages: server.answer(self.move), game)

    def act(self, state):
        self.move = state.game.action_names[random.choice(state.legal_actions())]
        action = super().act(state)
        assert os.environ["BOT_KEY"] == "key"
        return action
"""


@pytest.fixture
def server(monkeypatch):
    """Answers with the move that it is given, once `wait` has returned."""

    def answer(move):
        module.wait()
        return f"Move: {move}"

    module = ModuleType("server")
    module.answer, module.wait = answer, lambda: None
    monkeypatch.setitem(sys.modules, "server", module)
    write("llm.py", MODEL)
    return module


def short_match(agent):
    results = tournament({"a": agent, "b": "random"}, 2, max_rounds=3)
    return results.pairs, results.agent("a").habits


def test_models_on_threads_wait_together_and_keep_their_seeds_and_changes(server):
    alone, before = short_match("llm.py:Model"), random.getstate()
    server.wait = threading.Barrier(4, timeout=60).wait
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(short_match, ["llm.py:Model"] * 4)) == [alone] * 4
    assert (random.getstate(), os.environ.get("BOT_KEY")) == (before, None)


def test_a_model_that_waits_alone_has_its_own_changes(server):
    seen = set()
    server.wait = lambda: seen.add(os.environ.get("BOT_KEY"))
    short_match("llm.py:Model")
    assert seen == {"key"}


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


@pytest.mark.parametrize("option", ["net/index", "net"])
def test_an_options_file_is_hashed_kept_and_checked_on_resume(option):
    write("net/index", "0")
    read = "path = Path(weights); self.index = int((path / 'index' if path.is_dir() else path).read_text())"  # noqa: E501
    names = f"{bot(factory=read, index='self.index')},weights={option}", bot("z.py", index="-1")
    found = pairs(*names, out="out", progress=lambda *_: write("net/index", "1"))
    assert found == first_against_last()
    digest = hashlib.sha256(b"0").hexdigest()
    if option == "net":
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


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")
@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os._exit(0)", 2),
        ("os.kill(os.getpid(), 9)", 2),
        ("os.kill(os.getppid(), 2); import time; time.sleep(60)", 130),
    ],
)
def test_compare_gives_no_verdicts_status_without_a_verdict(ending, status):
    command = [JUNGLE, "compare", bot(top=ending)]
    done = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
