"""TD(λ) learning of a value network, which picks its own moves by searching its turn."""

import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from jungle_agents.kernels.features import feature_count
from jungle_agents.kernels.judging import OUTPUTS
from jungle_agents.kernels.self_play import TURN, write_examples
from jungle_agents.search import ValueAgent
from jungle_agents.weights_file import Layers
from jungle_env import Game, JungleError
from jungle_env.errors import whole_number
from jungle_env.internal import blank_states, tables_of
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_PLAYERS
from jungle_env.stepping.layout_rows import drawn_game
from jungle_env.stepping.settings import MAX_ROUNDS
from jungle_train.runs import checkpoints, checks
from jungle_train.runs.devices import can_fuse, checked_device, precision
from jungle_train.runs.final_scores import show_final_scores
from jungle_train.runs.layers import to_layer
from jungle_train.runs.run import Callback, decayed, open_run, seed_for
from jungle_train.runs.settings import flag
from jungle_train.runs.start import Start
from jungle_train.value.settings import ValueSettings

_LONGEST_GAME = MAX_ROUNDS * MAX_PLAYERS
_MAX_MEMORY = 10_000_000
# Stars teach sooner than wins, and keep self-play purposeful in games that are as good as decided.
_MARGIN_WEIGHT = 0.02
_ABSENT_LOGIT = -1e4


def train(settings: ValueSettings, callback: Callback | None = None) -> Path:
    games = checks.check_run_settings(settings)
    learner = ValueLearner(settings, games)
    with open_run(settings, "value", games, learner, settings.games, "games", (), callback) as run:
        with run.watching():
            learner.learn(run.done, run.report)
        show_final_scores(run)
    return run.folder


class Memory:
    """The latest turns of self-play, in a ring."""

    def __init__(self, size: int, features: int) -> None:
        self._size, self._next = size, 0
        self.filled = 0
        self.features = np.zeros((size, features), np.int8)
        self.targets = np.zeros((size, OUTPUTS), np.float32)
        self.players = np.zeros(size, np.int64)

    def add(self, features: Array, targets: Array, players: int) -> None:
        rows = (self._next + np.arange(len(features))) % self._size
        self.features[rows], self.targets[rows], self.players[rows] = features, targets, players
        self._next += len(rows)
        self.filled = min(self._next, self._size)


class ValueLearner:
    kind = "value"

    def __init__(self, settings: ValueSettings, games: list[Game]) -> None:
        _check(settings)
        self._settings = settings
        self._games = {game.players: game for game in games}
        self._device = checked_device(settings.device, settings.bfloat16)
        features = feature_count(tables_of(games[0]).compiled)
        self._memory = Memory(settings.memory, features)

        torch.manual_seed(seed_for(settings, "network"))
        sizes = pairwise((features, *settings.hidden, OUTPUTS))
        parts = [part for size in sizes for part in (nn.Linear(*size), nn.ReLU(inplace=True))]
        self._network = nn.Sequential(*parts[:-1]).to(self._device)
        self._optimizer = torch.optim.Adam(self._network.parameters(), fused=can_fuse(self._device))

    def learn(self, done: int, report: Callable[[int, dict[str, float]], None]) -> None:
        """Go on after `done` games, and report after each update."""
        settings = self._settings
        generator = np.random.default_rng(seed_for(settings, f"minibatches from game {done}"))
        for first in range(done, settings.games, settings.games_per_update):
            turns = self._play(range(first, first + settings.games_per_update))
            rate = decayed(settings.learning_rate, settings.decay, 1 - first / settings.games)
            self._optimizer.param_groups[0]["lr"] = rate
            losses = [
                self._learn_from(generator.integers(self._memory.filled, size=settings.minibatch))
                for _ in range(math.ceil(turns * settings.reuse / settings.minibatch))
            ]
            measures = {"train/learning_rate": rate, "train/loss": float(np.mean(losses))}
            report(first + settings.games_per_update, measures)

    def module_tensors(self) -> dict[str, Array]:
        return {}

    def layers(self) -> Layers:
        return [to_layer(part) for part in self._network if isinstance(part, nn.Linear)]

    def agent(self, game: Game) -> ValueAgent:
        return ValueAgent(self.layers(), game, 0, budget=0)

    def tensors(self) -> checkpoints.Tensors:
        return checkpoints.learner_tensors(self._network, self._optimizer)

    def restore(self, tensors: checkpoints.Tensors) -> None:
        checkpoints.restore_learner(self._network, self._optimizer, tensors)

    def start_from(self, start: Start) -> None:
        name, ours = f"--init {self._settings.init}", self.layers()
        if start.header.kind != self.kind:
            raise JungleError(
                f"{name}: holds a {start.header.kind} network, not a value network; "
                "`jungle ppo` trains policies"
            )
        if (widths := tuple(len(bias) for _, bias in start.layers[:-1])) != self._settings.hidden:
            raise JungleError(
                f"{name}: has hidden layers of {widths}, not {self._settings.hidden}; "
                "leave out --hidden"
            )
        if [weight.shape for weight, _ in start.layers] != [weight.shape for weight, _ in ours]:
            raise JungleError(f"{name}: its inputs or outputs are not those of a value network")
        if start.checkpoint:  # It has the optimiser too.
            self.restore(start.checkpoint)
        for linear, (weight, bias) in zip(list(self._network)[::2], start.layers, strict=True):
            linear.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)})

    def _play(self, numbers: range) -> int:
        """Play these games into the memory, and return how many turns they had."""
        settings, memory = self._settings, self._memory
        agent = self.agent(self._games[settings.players[0]])
        agent.set_margin_weight(_MARGIN_WEIGHT)
        turns = np.zeros(_LONGEST_GAME, TURN)
        features = np.zeros((_LONGEST_GAME, memory.features.shape[1]), np.int8)
        targets = np.zeros((_LONGEST_GAME, OUTPUTS), np.float32)
        # A run that extends another one with the same seed must not meet its games again.
        total, after = 0, f" after {settings.init}" if settings.init else ""
        for number in numbers:
            game = self._games[settings.players[number % len(settings.players)]]
            dice_key = stream_key(settings.seed, f"self-play game {number}{after}")
            search = agent.search_arrays(tables_of(drawn_game(game, dice_key)).compiled)
            state = blank_states(game, 1)
            count = write_examples(
                search, state, dice_key, float(settings.trace_decay), turns, features, targets
            )
            memory.add(features[:count], targets[:count], game.players)
            features[:count] = targets[:count] = 0
            total += count
        return total

    def _learn_from(self, rows: Array) -> float:
        memory = self._memory
        features, targets, players = (
            torch.as_tensor(array[rows], device=self._device)
            for array in (memory.features, memory.targets, memory.players)
        )
        with precision(self._device, self._settings.bfloat16):
            hidden = self._network[:-1](features.float())
        loss = _loss(self._network[-1](hidden.float()), targets, players)
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        return loss.item()


def _loss(outputs: Tensor, targets: Tensor, players: Tensor) -> Tensor:
    """Cross-entropy for the win, plus squared error for the margins."""
    absent = torch.arange(MAX_PLAYERS, device=outputs.device) >= players[:, None]
    logits, margins = outputs.split(MAX_PLAYERS, dim=1)
    true_chances, true_margins = targets.split(MAX_PLAYERS, dim=1)
    win_loss = nn.functional.cross_entropy(logits.masked_fill(absent, _ABSENT_LOGIT), true_chances)
    errors = (margins - true_margins).masked_fill(absent, 0)
    return win_loss + (errors.square().sum(1) / players).mean()


def _check(settings: ValueSettings) -> None:
    for name in ("games", "games_per_update", "reuse", "minibatch"):
        whole_number(flag(name), getattr(settings, name), 1, 10**9 if name == "games" else 2**16)
    whole_number("--memory", settings.memory, _LONGEST_GAME, _MAX_MEMORY)
    checks.check_fractions(settings, "trace_decay", "learning_rate", "decay")
    checks.check_hidden(settings.hidden)
