"""Training a researcher's own PyTorch module, and playing with it."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

import jungle_eval
from jungle_agents import load
from jungle_cli.commands import curves
from jungle_env import BatchEnv, Game, JungleError
from jungle_train import train_ppo

GAME = Game()
EXAMPLE = Path(__file__).parents[2] / "examples" / "own_network.py"
TINY = {"steps": 512, "envs": 16, "rollout_steps": 8, "minibatch": 64, "threads": 1}
TINY |= {"evaluations": 2, "evaluation_games": 8, "final_games": 8}
SOURCE = """
from pathlib import Path
import torch
from torch import nn
from sizes import WIDTH

Path(__file__).with_name("ran").touch()

class Net(nn.Module):
    def __init__(self, game, width=WIDTH):
        super().__init__()
        self.register_buffer("order", torch.randperm(len(game.observation_names)))
        self.register_buffer("ceiling", torch.tensor(torch.inf))
        shared = nn.Linear(width, width)
        first = nn.Linear(len(self.order), width)
        self.body = nn.Sequential(first, nn.BatchNorm1d(width), nn.Dropout(0.5), shared, shared)

    def forward(self, observations):
        return self.body(observations[:, self.order]).minimum(self.ceiling)

class Lambda(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function

def wider(game): return Net(game, 9)
def other(game): return nn.Linear(327, WIDTH)
def nothing(game): return None
def failing(game): raise KeyError("oops")
def narrow(game): return nn.Linear(5, 5)
def pair(game): return Lambda(lambda x: (x, x))
def flat(game): return Lambda(lambda x: x.sum(1))
def noisy(game): return Lambda(lambda x: nn.functional.dropout(x + 1))
def unsaved(game): return Lambda(torch.randn(327).add)
class Counting(nn.Module):
    calls = 0
    def forward(self, x):
        self.calls += self.training
        return x + self.calls

class Auxiliary(nn.Module):
    def forward(self, x): return (x, x) if self.training else x

class Sparse(nn.Embedding):
    def forward(self, x): return super().forward(x[:, 0].long())

def counting(game): return Counting()
def auxiliary(game): return Auxiliary()
def sparse(game): return Sparse(128, 4, sparse=True)
def in_place(game): return nn.Sequential(nn.Linear(327, 4), nn.Tanh(), nn.ReLU(inplace=True))
def same(game, module=nn.Linear(327, 4)): return module
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own network")
    (folder / "net.py").write_text(SOURCE)
    (folder / "sizes.py").write_text("WIDTH = 8\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        train_ppo(network="net.py:Net", out="run", callback=lambda row: False, **TINY)
        assert not Path("run/scores.json").exists()
        train_ppo(resume=True, out="run")
    return folder


@pytest.fixture(autouse=True)
def workplace(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("ran"))
    monkeypatch.chdir(tmp_path)


def test_the_resumed_agent_plays_by_its_saved_tensors_in_evaluation_mode():
    assert Path("run/scores.json").exists()
    saved = safetensors.numpy.load_file("run/agent.safetensors")
    own = {name.removeprefix("module/"): tensor for name, tensor in saved.items()}
    assert own["body.1.num_batches_tracked"] > 0
    batch = BatchEnv(32)
    step = batch.reset()
    x = step.observation[:, own["order"]] @ own["body.0.weight"].T + own["body.0.bias"]
    x = (x - own["body.1.running_mean"]) / np.sqrt(own["body.1.running_var"] + 1e-5)
    x = x * own["body.1.weight"] + own["body.1.bias"]
    for _ in range(2):
        x = x @ own["body.3.weight"].T + own["body.3.bias"]
    best = np.where(step.action_mask, x @ own["0.weight"] + own["0.bias"], -np.inf).argmax(1)
    generator = torch.get_rng_state()
    agent = load("run,network=net.py:Net", GAME)
    assert [agent.act(batch.position(slot)) for slot in range(32)] == best.tolist()
    assert torch.equal(generator, torch.get_rng_state())


def test_a_sampling_agent_draws_legal_actions_by_its_seed():
    batch = BatchEnv(1)
    batch.reset()
    state = batch.position(0)
    agents = [load("run", GAME, 3, network="net.py:Net", sample=True) for _ in range(2)]
    first, second = ([agent.act(state) for _ in range(60)] for agent in agents)
    assert first == second
    assert set(first) == set(state.legal_actions())


def test_code_that_only_the_agents_files_name_is_never_run():
    with pytest.raises(JungleError, match=r",network=FILE.py:FACTORY.*'net.py:Net'"):
        load("run", GAME)
    with pytest.raises(JungleError, match="--network"):
        train_ppo(init="run", out="next", **TINY)
    assert not Path("ran").exists()
    assert not Path("next").exists()


def test_workers_play_the_same_games_and_the_results_hash_the_code():
    agents = ["mine=run,network=net.py:Net", "random"]
    for workers in (1, 2):
        jungle_eval.tournament(agents, games=20, workers=workers, out=f"results{workers}")
    one, two = (json.loads(Path(f"results{n}/results.json").read_text()) for n in (1, 2))
    assert one["pairs"] == two["pairs"]
    digest = hashlib.sha256(Path("net.py").read_bytes()).hexdigest()
    assert two["agents"][0]["option_sha256"] == {"network": digest}


def test_a_run_does_not_resume_once_a_module_beside_its_network_has_changed():
    Path("sizes.py").write_text("WIDTH = 4 + 4\n")
    with pytest.raises(JungleError, match=r"sizes\.py of --network .* has changed"):
        train_ppo(resume=True, out="run")


def test_the_sample_of_the_format_plays_with_a_factory_given_in_python():
    sample = Path(__file__).parents[1] / "data" / "module-weights-v1.safetensors"
    agent = load(sample, GAME, network=lambda game: torch.nn.Linear(327, 1))
    batch = BatchEnv(1)
    batch.reset()
    # Its one feature is 1, and its head rates each action by its id.
    assert agent.act(batch.position(0)) == max(batch.position(0).legal_actions())


def test_a_tournament_stops_if_the_networks_code_changes():
    def edit(played, total):
        Path("sizes.py").write_text("WIDTH = 3\n")

    with pytest.raises(JungleError, match=r"sizes\.py has changed"):
        jungle_eval.tournament(["run,network=net.py:Net", "random"], 20, progress=edit)


def test_a_new_run_starts_from_it_and_can_meet_it():
    agent = "run,network=net.py:Net"
    train_ppo(init="run", network="net.py:Net", opponents=[agent], out="next", **TINY)
    old, new = (safetensors.numpy.load_file(f"{run}/agent.safetensors") for run in ("run", "next"))
    assert np.array_equal(old["module/order"], new["module/order"])
    assert np.allclose(old["module/body.0.weight"], new["module/body.0.weight"], atol=0.01)


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ("net.py:wider", r"body.0.weight has the shape \(9, 327\), but was saved as \(8, 327\)"),
        ("net.py:other", "it has no body.0.bias"),
        ("net.py", "name a file and the factory"),
        ("gone.py:Net", "gone.py: cannot be read"),
        ("net.py:Nett", "did you mean 'Net'"),
    ],
)
def test_another_module_than_the_saved_one_is_refused(network, cause):
    with pytest.raises(JungleError, match=cause):
        load(f"run,network={network}", GAME)


@pytest.mark.parametrize(
    ("factory", "cause"),
    [
        ("nothing", "must return a torch.nn.Module, not NoneType"),
        ("failing", "raised KeyError: 'oops'"),
        ("narrow", r"fails on float32 observations of shape \(1, 327\)"),
        ("pair", "one tensor, not a tuple"),
        ("flat", r"features of shape \(1, k\)"),
        ("noisy", "same features every time"),
        ("unsaved", "register_buffer"),
        ("counting", "register_buffer"),
        ("auxiliary", "fails in training mode.*one tensor"),
        ("sparse", "weight has a sparse gradient"),
        ("in_place", "fails in training mode.*inplace operation"),
        ("same", "a new module each time"),
    ],
)
def test_a_module_that_cannot_work_is_refused_before_training(factory, cause):
    with pytest.raises(JungleError, match=cause):
        train_ppo(network=f"net.py:{factory}", out="next", **TINY)
    assert not Path("next").exists()


def test_batch_normalisation_never_gets_a_minibatch_of_one():
    sizes = TINY | {"steps": 33, "envs": 33, "rollout_steps": 1, "minibatch": 16}
    run = train_ppo(network="net.py:Net", out="next", **sizes)
    saved = safetensors.numpy.load_file(run / "agent.safetensors")
    assert saved["module/body.1.num_batches_tracked"] == 2
    with pytest.raises(JungleError, match="two steps or more"):
        train_ppo(network="net.py:Net", out="other", **sizes | {"envs": 1})


def test_curves_part_real_runs_by_their_opponents_and_by_the_judge_of_their_costs(capsys):
    for seed in (1, 2):
        weights = Path(__file__).parents[1] / "data" / f"value-run-v{seed}" / "agent.safetensors"
        shutil.copy(weights, "judge.safetensors")
        shutil.copy("run/agent.safetensors", "rival.safetensors")
        Path("sizes.py").write_text(f"WIDTH = 8  # {seed}\n")
        named = {"opponents": "rival.safetensors,network=net.py:Net", "judge": "judge.safetensors"}
        train_ppo(seed=seed, out=f"s{seed}", judged_games=8, **named, **TINY | {"evaluations": 1})
    for flags, judges in ([], 0), (["--cost"], 2):
        capsys.readouterr()
        curves.main(["s1", "s2", "--overwrite", *flags])
        shown = capsys.readouterr().out
        assert (shown.count("opponents files="), shown.count("judge files=")) == (2, judges)
        assert "not recorded" not in shown


def test_the_example_network_trains_and_plays():
    network = f"{EXAMPLE}:SharedSheets"
    run = train_ppo(network=network, out="next", players=[2, 3], **TINY)
    assert jungle_eval.score(f"{run},network={network}", "random", games=8, players=4).games >= 8
