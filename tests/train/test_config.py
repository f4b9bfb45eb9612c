"""Files of settings, and what overrides them."""

import json
import shutil
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jungle_cli.commands import value
from jungle_env import JungleError
from jungle_train import train_ppo, train_value
from jungle_train.ppo.settings import PpoSettings

DATA = Path(__file__).parents[1] / "data"
TOML = "seed = 7\nplayers = [2, 3]\nlearning_rate = 0.01\nbfloat16 = true\n"
JSON = '{"seed": 7, "players": [2, 3], "learning_rate": 0.01, "bfloat16": true}'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def parsed(monkeypatch):
    """The settings that a command would train with."""

    def parse(method, *flags):
        seen = []
        monkeypatch.setattr(f"jungle_train.{method}.training.train", lambda s, _: seen.append(s))
        import_module("jungle_cli.commands." + method).main(list(map(str, flags)))
        return seen[0]

    return parse


def saved(run):
    return json.loads(Path(run, "settings.json").read_text())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", TOML),
        ("a.JSON", JSON),
        ("a.txt", JSON),
        ("a.toml", TOML.replace("learning_rate", "Learning-Rate").replace("true", "True")),
    ],
)
def test_a_file_is_read_however_it_was_saved(name, text, encoding, parsed):
    Path(name).write_text(text, encoding, newline="\r\n")
    got = parsed("value", "--config", name)
    assert (got.seed, got.players, got.learning_rate, got.bfloat16) == (7, (2, 3), 0.01, True)


def test_flags_override_the_file_even_with_their_defaults(parsed):
    Path("a.toml").write_text(TOML + 'protocol = "v1"')
    got = parsed("value", "--seed=0", "--config=a.toml", "--no-bfloat16", "--protocol=None")
    assert (got.seed, got.bfloat16, got.protocol, got.players) == (0, False, None, (2, 3))


def test_the_file_overrides_what_init_brings(parsed):
    Path("a.toml").write_text('init = "expert"\nlearning_rate = 0.01')
    got = parsed("value", "--config", "a.toml")
    assert (got.learning_rate, set(got.players)) == (0.01, {2, 3, 4})


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        ("", (2048, 4096)),
        ("--steps 1500000", (2048, 4096)),
        ("--steps 400000", (256, 512)),
        ("--steps 100000", (64, 256)),
        ("--steps 1", (64, 256)),
        ("--steps 100000 --envs 2048 --minibatch 4096", (2048, 4096)),
        ("--config a.toml", (64, 4096)),
        ("--config a.toml --steps 400000", (256, 4096)),
        ("--steps 100000 --init ppo-v2", (64, 256)),
    ],
)
def test_the_sizes_that_are_not_given_follow_the_steps(flags, sizes, parsed):
    Path("a.toml").write_text("steps = 100_000\nminibatch = 4096")
    got = parsed("ppo", *flags.split())
    assert (got.envs, got.minibatch) == sizes


def test_a_released_file_keeps_its_meaning(parsed):
    got = json.loads(json.dumps(asdict(parsed("ppo", "--config", DATA / "run-v1")), default=str))
    meant = json.loads(json.dumps(PpoSettings.FORMAT_1)) | saved(DATA / "run-v1")["settings"]
    assert {name: got[name] for name in meant} == meant
    later = {name: got[name] for name in set(got) - set(meant) - {"config", "out", "resume"}}
    later = {name: value for name, value in later.items() if not name.startswith("teacher_")}
    assert later == {
        "teacher": None,
        "keep_snapshots": False,
        "init": None,
        "network": None,
        "warm_up": 0,
        "weight_decay": 0.0,
        "judge": None,
        "judged_games": 200,
    }


def test_a_runs_own_settings_repeat_it():
    first = train_value(config=DATA / "value-run-v1/settings.json", seed=4)
    second = train_value(config=first / "settings.json")
    assert saved(first)["settings"] == saved(second)["settings"]
    assert saved(first)["settings"]["seed"] == 4
    assert (first / "scores.json").read_text() == (second / "scores.json").read_text()


def test_a_run_stored_in_format_2_resumes_and_has_the_keys_of_a_new_one():
    stored = saved(shutil.copytree(DATA / "value-run-v2", "run"))
    assert (train_value(resume=True, out="run") / "scores.json").exists()
    new = saved(train_value(config="run", init="run"))
    assert (stored["format"], new["format"]) == (2, 4)
    meant = {"sheet_hidden": [], "exploration": 0, "weight_decay": 0, "optimizer": "adam"}
    assert new["settings"].items() >= meant.items()
    assert (new.keys(), new["init"].keys()) == (stored.keys(), stored["init"].keys())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.toml", "sead = 1", "did you mean 'seed'"),
        ("a.toml", 'seed = "one"', "seed cannot be 'one'"),
        ("a.toml", "games = 0", "--games must be"),
        ("a.toml", "trace-decay = 0\ntrace_decay = 1", "appears twice"),
        ("a.toml", 'config = "a.toml"', "cannot name another"),
        ("a.toml", "", "is empty"),
        ("a.toml", "#" * 2**21, "larger than the limit"),
        ("a.yaml", "seed: 1", "is not valid TOML"),
        ("a.json", '{"seed": 1', "is not valid JSON"),
        ("a.json", "[1]", "expected a JSON object"),
        ("a.json", '{"format": 99, "method": "value", "settings": {}}', "needs a newer"),
        ("a.json", (DATA / "run-v1/settings.json").read_text(), "settings of a value run"),
        ("a.toml", (DATA / "layout-v1.toml").read_text(), "unknown setting"),
        ("a.toml", None, "cannot be read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_file_is_refused_with_the_cause(name, text, cause, capsys):
    if text is not None:
        Path(name).write_text(text)
    with pytest.raises(SystemExit) as stop:
        value.main(["--config", name])
    assert stop.value.code == 2
    assert cause in capsys.readouterr().err
    assert not Path("runs").exists()


@given(
    st.sampled_from(["players", "reward", "steps", "gamma", "bfloat16", "out", "settings"]),
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=4,
    ),
)
def test_any_value_in_a_file_gives_a_plain_error_at_worst(name, value):
    Path("a.json").write_text(json.dumps({name: value}))
    with pytest.raises(JungleError):
        train_ppo(config="a.json", seed=-1)
