"""The parts of PPO that are our own: self-play from every seat, the features, the threads."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

import jungle_agents
import jungle_eval
from generated_layouts import generated_layout
from jungle_agents.networks.policy_features import policy_features
from jungle_env import BatchEnv, Game
from jungle_env.layouts.loading import layout_from_dict
from jungle_train import train_ppo
from jungle_train.ppo.games import TrainingGames
from jungle_train.ppo.learner import PpoLearner
from jungle_train.ppo.rollouts import collect_rollout
from jungle_train.ppo.settings import PpoSettings
from jungle_train.runs.muon import Muon
from jungle_train.runs.sparse_layer import sparse_product

QUICK = {"evaluations": 1, "evaluation_games": 2, "final_games": 2}


@pytest.mark.parametrize("opponents", [["learner"], ["learner", "greedy", "self"]])
def test_a_seed_gives_the_same_agent_on_any_number_of_threads(tmp_path, opponents):
    small = {"steps": 9000, "envs": 700, "rollout_steps": 4, "players": [2, 3]}
    first, second = (
        load_file(
            train_ppo(
                out=tmp_path / str(count), threads=count, opponents=opponents, **small, **QUICK
            )
            / "agent.safetensors"
        )
        for count in (1, 3)
    )
    assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(("players", "mix"), [(2, [None]), (4, [None]), (3, [None, "random"])])
def test_with_lambda_1_each_seats_return_is_what_it_goes_on_to_be_paid(players, mix):
    game, steps = Game(players), 260
    policy = PpoLearner(PpoSettings(players=(players,), hidden=(4,), envs=2), [game]).model.policy
    games, history = TrainingGames(game, 1, mix, {"stars": 1, "win": 1}), []
    games.start(seed=0)
    step = games.step

    def noted(actions):
        mover, outcome = int(games.slots.movers[0]), step(actions)
        history.append((mover, outcome[0][0], outcome[1][0]))
        return outcome

    games.step = noted
    returns = collect_rollout(policy, games, steps, gamma=1, gae_lambda=1).returns.numpy()
    last_end = max(at for at, (*_, ended) in enumerate(history) if ended)
    to_come = np.zeros(players)
    for at in range(last_end, -1, -1):
        mover, rewards, ended = history[at]
        to_come = rewards + to_come * (not ended)
        assert returns[at, :players] == pytest.approx(np.roll(to_come, -mover), abs=1e-3)
    assert len({mover for mover, *_ in history}) > 1


@pytest.mark.parametrize(("players", "mix"), [(2, [None]), (3, [None]), (3, ["random"])])
def test_a_game_that_is_cut_short_has_the_returns_of_one_that_goes_on(players, mix, monkeypatch):
    game, opponents = Game(players), tuple(name or "learner" for name in mix)
    chosen = PpoSettings(players=(players,), opponents=opponents, hidden=(4,), envs=2)
    policy = PpoLearner(chosen, [game]).model.policy

    def played(max_rounds, steps):
        monkeypatch.setattr("jungle_train.ppo.games.MAX_ROUNDS", max_rounds)
        games = TrainingGames(game, 1, mix, {"stars": 1})
        games.start(seed=0)
        return games, collect_rollout(policy, games, steps, gamma=0.9, gae_lambda=0).returns[
            :, :players
        ]

    cut_at = next(steps for steps in range(1, 99) if played(2, steps)[0].finished_returns)
    (uncut, expected), (_, found) = played(200, cut_at), played(2, cut_at)
    assert not uncut.finished_returns
    torch.testing.assert_close(found, expected)


def test_the_sparse_product_has_the_values_and_the_gradient_of_the_dense_one():
    generator = np.random.default_rng(0)
    inputs = (generator.random((50, 30)) < 0.2).astype(np.int8)
    inputs[7] = inputs[:, -1] = 0
    weight, pull = torch.randn(30, 9, requires_grad=True), torch.randn(50, 9)
    sparse, dense = sparse_product(inputs, weight), torch.tensor(inputs).float() @ weight
    torch.testing.assert_close(sparse, dense)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, weight, pull) for each in (sparse, dense))
    )


def test_muon_moves_a_matrix_about_as_far_in_a_weak_direction_as_in_a_strong_one():
    matrix = torch.nn.Parameter(torch.zeros(3, 2))
    matrix.grad = torch.tensor([[20.0, 0], [0, -1], [0, 0]])
    Muon([matrix], [matrix], lambda work, items: list(map(work, items)), lr=0.1).step()
    assert -1.8 < matrix[0, 0] / matrix[1, 1] < -0.55
    assert matrix[0, 0] < 0


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999).map(generated_layout), st.integers(2, 4))
def test_the_features_tell_apart_any_two_positions_with_other_sheets_or_dice(layout, players):
    batch, seen = BatchEnv(32, players, layout=layout_from_dict(layout, "generated")), {}
    batch.reset()
    for _ in range(12):
        step = batch.step(batch.random_actions())
        rows = policy_features(batch.game).of(step.observation)
        assert not rows[:, policy_features(batch.game).size(players) :].any()
        for slot, row in enumerate(rows):
            state = batch.position(slot)
            seats = np.roll(range(players), -state.turn_player)
            unspent = Counter(
                f for die, f in enumerate(state.table) if f and die not in state.spent
            )
            facts = [state.sheet(seat) for seat in seats], unspent, state.phase
            assert seen.setdefault(row.tobytes(), facts) == facts


def test_a_short_run_learns_with_the_defaults_and_saves_those_that_it_used(tmp_path):
    run = train_ppo(steps=100_000, out=tmp_path, **QUICK)
    saved = json.loads((run / "settings.json").read_text())["settings"]
    assert (saved["envs"], saved["minibatch"]) == (64, 256)
    assert jungle_eval.score(run, "greedy", 1000).low > 0.35


@pytest.mark.parametrize("name", ["ppo", "ppo-v2"])
def test_a_short_fine_tune_changes_a_shipped_policy_and_keeps_its_strength(tmp_path, name):
    run = train_ppo(steps=30_000, init=name, out=tmp_path, **QUICK)
    result = jungle_eval.score(run, name, 2000)
    shipped = load_file(Path(jungle_agents.__file__).with_name("weights") / f"{name}.safetensors")
    assert not np.allclose(load_file(run / "agent.safetensors")["1.weight"], shipped["1.weight"])
    assert result.low > 0.47
