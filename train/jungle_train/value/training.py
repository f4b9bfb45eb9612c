"""TD(λ) learning of an afterstate value network, which moves by searching its turn."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from jungle_agents.kernels.dense import MAX_WIDTH
from jungle_agents.kernels.features import STANDING_FEATURES
from jungle_agents.networks.weights_file import SHEET_KIND, Layers, ValueLayers, layer_tensors
from jungle_agents.search.agents import ValueAgent
from jungle_agents.search.sheet_lines import carried_over, sheet_lines
from jungle_env import Game, JungleError
from jungle_env.errors import whole_number
from jungle_env.internal import tables_of
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_PLAYERS
from jungle_train.runs import checkpoints, checks
from jungle_train.runs.devices import can_fuse, checked_device
from jungle_train.runs.muon import Muon
from jungle_train.runs.run import Callback, Report, linear_decay, run_learner
from jungle_train.runs.seeding import seed_for
from jungle_train.runs.settings import flag
from jungle_train.runs.start import Start
from jungle_train.value.network import ValueNetwork
from jungle_train.value.replay_buffer import ReplayBuffer, blank_examples
from jungle_train.value.self_play import LONGEST_GAME, self_play
from jungle_train.value.settings import ValueSettings

_MAX_MEMORY = 10_000_000
_ABSENT_LOGIT = -1e4


def train(settings: ValueSettings, callback: Callback | None = None) -> Path:
    games = checks.check_run_settings(settings)
    return run_learner(settings, games, ValueLearner(settings, games), callback)


class ValueLearner:
    def __init__(self, settings: ValueSettings, games: list[Game]) -> None:
        _check(settings)
        self._settings, self._games = settings, {game.players: game for game in games}
        self._game = games[0]
        self.kind = SHEET_KIND if settings.sheet_hidden else "value"
        self._device = checked_device(settings.device, settings.bfloat16)
        self._buffer = ReplayBuffer(
            blank_examples(games[0], bool(settings.sheet_hidden), settings.memory)
        )

        torch.manual_seed(seed_for(settings, "network"))
        network = ValueNetwork(games[0], settings.sheet_hidden, settings.hidden)
        self._network = network.to(self._device)
        matrices = network.hidden_matrices() if settings.optimizer == "muon" else []
        self._optimizer = Muon(
            network.parameters(),
            matrices,
            lambda move, each: list(map(move, each)),
            settings.weight_decay,
            fused=can_fuse(self._device),
        )

    def learn(self, done: int, report: Report) -> None:
        """Train from game `done` onwards, and report after each update."""
        settings = self._settings
        rng = np.random.default_rng(seed_for(settings, f"minibatches from game {done}"))
        for first in range(done, settings.games, settings.games_per_update):
            turns = self._play(range(first, first + settings.games_per_update))
            rate = linear_decay(settings.learning_rate, settings.decay, 1 - first / settings.games)
            self._optimizer.param_groups[0]["lr"] = rate
            losses = [
                self._gradient_step(rng.integers(self._buffer.size, size=settings.minibatch))
                for _ in range(math.ceil(turns * settings.reuse / settings.minibatch))
            ]
            metrics = {"train/learning_rate": rate, "train/loss": float(np.mean(losses))}
            report(first + settings.games_per_update, metrics)

    def module_tensors(self) -> dict[str, Array]:
        return layer_tensors(self._network.sheet_layers())

    def layers(self) -> Layers:
        return self._network.layers()

    def network(self) -> ValueLayers:
        return ValueLayers(self._network.sheet_layers(), self.layers())

    def agent(self, game: Game) -> ValueAgent:
        return ValueAgent([self.network()], game, 0)

    def tensors(self) -> checkpoints.Tensors:
        return checkpoints.learner_tensors(self._network, self._optimizer)

    def restore(self, tensors: checkpoints.Tensors) -> None:
        checkpoints.restore_learner(self._network, self._optimizer, tensors)

    def start_from(self, start: Start) -> None:
        name = f"--init {self._settings.init}"
        for setting, widths in ValueSettings.widths_of(start).items():
            if widths != (asked := getattr(self._settings, setting)):
                raise JungleError(
                    f"{name}: has {setting.replace('_', ' ')} layers of {widths}, not {asked}; "
                    f"leave out {flag(setting)}"
                )
        if start.checkpoint and start.fits:  # It has the optimiser too.
            self.restore(start.checkpoint)
        try:
            self.load(start.weights.value_networks[0])
        except JungleError as error:
            raise JungleError(f"{name}: {error}") from None

    def load(self, network: ValueLayers) -> None:
        """Load a network's weights. One that reads sheets may come from any layout."""
        if network.sheet:
            (weight, bias), *later = network.sheet
            weight = carried_over(weight, sheet_lines(tables_of(self._game)).feature_count)
            network = ValueLayers([(weight, bias), *later], network.later)
        if network.shapes != self.network().shapes:
            raise JungleError("its inputs or outputs are not those of a value network")
        self._network.load_layers(*network)

    def _play(self, numbers: range) -> int:
        """Add these games of self-play to the replay buffer, and return their number of turns."""
        total = 0
        for players, examples in self_play(self.agent, self._games, self._settings, numbers):
            self._buffer.add(examples, players)
            total += len(examples.targets)
        return total

    def _gradient_step(self, rows: Array) -> float:
        examples, players = self._buffer.batch(rows)
        outputs = self._network(examples, self._settings.bfloat16)
        targets = (torch.as_tensor(of, device=self._device) for of in (examples.targets, players))
        loss = _loss(outputs, *targets)
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        return loss.item()


def _loss(outputs: Tensor, targets: Tensor, players: Tensor) -> Tensor:
    """Add the cross-entropy of the win probabilities and the squared error of the margins."""
    absent = torch.arange(MAX_PLAYERS, device=outputs.device) >= players[:, None]
    logits, margins = outputs.split(MAX_PLAYERS, dim=1)
    target_probs, target_margins = targets.split(MAX_PLAYERS, dim=1)
    win_loss = nn.functional.cross_entropy(logits.masked_fill(absent, _ABSENT_LOGIT), target_probs)
    errors = (margins - target_margins).masked_fill(absent, 0)
    return win_loss + (errors.square().sum(1) / players).mean()


def _check(settings: ValueSettings) -> None:
    for name in ("games", "games_per_update", "reuse", "minibatch"):
        whole_number(flag(name), getattr(settings, name), 1, 10**9 if name == "games" else 2**16)
    whole_number("--memory", settings.memory, LONGEST_GAME, _MAX_MEMORY)
    checks.check_fractions(
        settings, "trace_decay", "exploration", "learning_rate", "weight_decay", "decay"
    )
    checks.check_hidden(settings.hidden)
    if settings.sheet_hidden:
        checks.check_hidden(settings.sheet_hidden, "--sheet-hidden")
        widest = (MAX_WIDTH - STANDING_FEATURES) // MAX_PLAYERS
        whole_number("the last of --sheet-hidden", settings.sheet_hidden[-1], 1, widest)
