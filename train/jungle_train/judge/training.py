"""Training a judge's two value networks side by side, measuring the pair, and keeping it."""

import shutil
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import torch

from jungle_agents.kernels.dense import MAX_WIDTH
from jungle_agents.loading.built_in import BUILT_IN_AGENTS
from jungle_agents.loading.kept_judges import JUDGE_GAMES, kept_paths
from jungle_agents.networks.policy_features import policy_features
from jungle_agents.networks.weights_file import (
    SHEET_KIND,
    ValueLayers,
    pair_tensors,
    read_weights,
    save_weights,
)
from jungle_agents.search.agents import ValueAgent
from jungle_agents.solver.size import single_game
from jungle_env import Game
from jungle_env.runtime.progress import Advance, advancing
from jungle_env.runtime.threads import usable_cores
from jungle_eval.costs.judge_check import JudgeCheck
from jungle_train.judge.run_folder import PLAN_FILE, Plan, write_plan
from jungle_train.judge.summary import stored_figures
from jungle_train.ppo.learner import PpoLearner
from jungle_train.ppo.settings import PpoSettings
from jungle_train.runs import checkpoints
from jungle_train.value.settings import ValueSettings
from jungle_train.value.training import ValueLearner

_NETWORKS = ("first", "second")
_CHECKPOINT_SECONDS = 20
# The check of a judge that has had the default number of games. A shorter run gets a shorter one.
_POLICY_STEPS, _CHECK_GAMES = 3_000_000, 2000
_SHORTEST_CHECK = 0.01
# So that the policy of the check is not the one that a user trains with the default seed.
_POLICY_SEED = 2**31 + 1
_NO_ORIGIN = checkpoints.Origin(None, {})


def train(games: list[Game], plan: Plan, folder: Path, advance: Advance) -> None:
    """Make or finish the run in `folder`, keep its judge for each game, and clear the folder."""
    cores = usable_cores()
    torch.set_num_threads(1)  # The networks are too small to gain from more.
    networks = _train_pair(games, plan, folder, cores, advance)
    effort = min(1, max(_SHORTEST_CHECK, plan.games / JUDGE_GAMES))
    policy = _train_policy(games, plan, round(effort * _POLICY_STEPS), cores, advance)
    accuracy = {}
    for game in games:
        check = JudgeCheck(ValueAgent(networks, game, 0), game, cores)
        count = round(effort * _CHECK_GAMES * 2 / game.players)
        accuracy[game.players] = stored_figures(check.measure(policy.agent(game), count, advance))

    training = {"method": "judge", "settings": {"players": plan.mix}, "games": plan.games}
    for game in games:
        path = folder.with_name(kept_paths(game)[0].name)
        header, module = training | {"accuracy": accuracy}, pair_tensors(*networks)
        save_weights(path, SHEET_KIND, networks[0].later, games, header, module=module)
    (folder / PLAN_FILE).unlink()
    for name in _NETWORKS:
        shutil.rmtree(folder / name)


def _train_pair(
    games: list[Game], plan: Plan, folder: Path, cores: int, advance: Advance
) -> list[ValueLayers]:
    """Train both networks, each on its own games, so that their errors are independent."""
    learners = {
        folder / name: ValueLearner(_value_settings(plan, seed, cores), games)
        for seed, name in enumerate(_NETWORKS)
    }
    if not plan.is_begun:
        shipped = "expert-general" if single_game(games[0]).family else "expert-v2"
        networks = read_weights(plan.start or str(BUILT_IN_AGENTS[shipped])).value_networks
        (folder / PLAN_FILE).unlink(missing_ok=True)
        for (own, learner), network in zip(learners.items(), networks, strict=True):
            learner.load(network)
            own.mkdir(exist_ok=True)
            checkpoints.save(own, checkpoints.Progress(), _NO_ORIGIN, learner.tensors())
        write_plan(folder, replace(plan, is_begun=True))

    stop, total = threading.Event(), plan.games - plan.had

    def learn(own: Path, learner: ValueLearner) -> None:
        (progress, _, tensors), saved = checkpoints.load(own), time.monotonic()
        learner.restore(tensors)
        advance("training", progress.done / total / len(learners))

        def report(done: int, _: object) -> None:
            nonlocal saved
            advance("training", (done - progress.done) / total / len(learners))
            progress.done, is_stopped = done, stop.is_set()
            if is_stopped or done >= total or time.monotonic() - saved > _CHECKPOINT_SECONDS:
                checkpoints.save(own, progress, _NO_ORIGIN, learner.tensors())
                saved = time.monotonic()
            if is_stopped:
                raise CancelledError

        learner.learn(progress.done, report)

    with ThreadPoolExecutor(len(learners)) as threads:
        try:
            runs = [threads.submit(learn, *item) for item in learners.items()]
            for run in wait(runs, return_when=FIRST_EXCEPTION).done:
                run.result()
        finally:
            stop.set()
    return [learner.network() for learner in learners.values()]


def _value_settings(plan: Plan, seed: int, cores: int) -> ValueSettings:
    return ValueSettings(
        init=f"{plan.had} games of a judge",  # This keeps the dice apart from all earlier runs'.
        players=plan.mix,
        seed=seed,
        threads=-(-cores // len(_NETWORKS)),
        games=plan.games - plan.had,
        # The targets are noisy, so a network that meets a turn twice overfits to its dice.
        reuse=1,
        memory=50_000,
        minibatch=512,
        trace_decay=0.3,
        learning_rate=0.001,
        weight_decay=0.1,
        decay=1.0,
    )


def _train_policy(
    games: list[Game], plan: Plan, steps: int, cores: int, advance: Advance
) -> PpoLearner:
    """Train a policy to test the judge on, since it reaches positions that no search does."""
    has_features = policy_features(games[0]).size() <= MAX_WIDTH
    settings = PpoSettings(
        players=plan.players, steps=steps, seed=_POLICY_SEED, threads=cores, features=has_features
    )
    learner = PpoLearner(replace(settings, **settings.defaults_for_length()), games)
    progress = advancing(advance, "training a policy to measure with", 1)
    learner.learn(0, lambda done, _: progress(done, steps))
    return learner
