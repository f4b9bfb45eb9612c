"""Collecting rollouts with the learner's policy, and estimating their advantages."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from jungle_env.kernels.schema import Array
from jungle_env.stepping.many_games import BatchStepper
from jungle_train.ppo.games import TrainingGames
from jungle_train.ppo.network import MaskedPolicy


class Rollout(NamedTuple):
    """A rollout buffer, with a row for each decision. Seats count from the mover's."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    """The advantage of the player who moved."""
    returns: Tensor
    """The return of each seat that the critic values."""
    seat_weights: Tensor
    """Each of those seats' weight in the value loss, which is zero for an empty seat."""

    def rows(self, rows: Tensor) -> "Rollout":
        return Rollout(*(column.index_select(0, rows) for column in self))


@torch.no_grad()
def collect_rollout(
    policy: MaskedPolicy, games: TrainingGames, steps: int, gamma: float, gae_lambda: float
) -> Rollout:
    slots, decisions, outcomes, movers, values = games.slots, [], [], [], []
    for step in range(steps + 1):
        observations, masks = map(torch.from_numpy, slots.observe(slots.all))
        log_probs, value = (output.cpu() for output in policy.outputs(observations, masks))
        movers.append(slots.movers.copy())
        values.append(value.numpy())
        if step < steps:
            actions = _sample(log_probs, masks, games.rng)
            decisions.append((observations, masks, actions, log_probs.gather(1, actions)))
            rewards, ended, truncated = games.step(actions[:, 0].numpy())
            if len(cut := np.flatnonzero(truncated)):
                # These games would have gone on, so the critic's estimate stands in for the rest.
                rewards[cut] += gamma * _values_by_player(policy, slots, cut)
            games.restart(np.flatnonzero(ended))
            outcomes.append((rewards, ended))

    players, seats = slots.game.players, policy.value_net.out_features
    history = np.stack(movers), np.stack(values), *map(np.stack, zip(*outcomes, strict=True))
    advantages = _gae(*history, gamma=gamma, gae_lambda=gae_lambda)
    returns = torch.from_numpy(advantages + history[1][:-1]).flatten(0, 1)
    weights = (torch.arange(seats) < players) / min(seats, players)
    columns = [torch.cat(column) for column in zip(*decisions, strict=True)]
    columns += [torch.from_numpy(advantages[:, :, :1].reshape(-1, 1)), returns]
    return Rollout._make([*columns, weights.expand_as(returns)])


def _values_by_player(policy: MaskedPolicy, slots: BatchStepper, envs: Array) -> Array:
    """Estimate what each player is still to earn in these games, or 0 if it is not valued."""
    players = slots.game.players
    _, values = policy.outputs(*map(torch.from_numpy, slots.observe(envs)))
    by_seat = np.pad(values.cpu().numpy(), [(0, 0), (0, players)])
    return _pick(by_seat, (np.arange(players) - slots.movers[envs, None]) % players)


def _sample(log_probs: Tensor, masks: Tensor, rng: np.random.Generator) -> Tensor:
    """Sample legal actions by the inverse CDF, which is much faster than `torch.multinomial`."""
    totals = log_probs.softmax(1).cumsum(1)
    marks = torch.from_numpy(1 - rng.random((len(totals), 1), np.float32)) * totals[:, -1:]
    actions = torch.searchsorted(totals, marks).clamp_(max=masks.shape[1] - 1)
    # The kernels trust an action, and a network that has diverged would give any.
    is_legal = masks.gather(1, actions) != 0
    return actions if is_legal.all() else actions.where(is_legal, masks.argmax(1, keepdim=True))


def _gae(
    movers: Array, values: Array, rewards: Array, ended: Array, *, gamma: float, gae_lambda: float
) -> Array:
    """Compute generalised advantage estimates for each valued seat, as (step, env, seat).

    Each step bootstraps from the very next one, whoever moves there. That needs the values of
    all seats, unless the learner holds only one.
    """
    players, seats = rewards.shape[2], values.shape[2]
    player_at = (movers[:-1, :, None] + np.arange(seats)) % players
    next_seat = np.minimum((player_at - movers[1:, :, None]) % players, seats - 1)
    next_values = np.where(ended[:, :, None], np.float32(0), _pick(values[1:], next_seat))
    advantages = _pick(rewards, player_at) + np.float32(gamma) * next_values - values[:-1]
    carried = np.float32(gamma * gae_lambda) * ~ended[:, :, None]
    for step in reversed(range(len(advantages) - 1)):
        advantages[step] += carried[step] * _pick(advantages[step + 1], next_seat[step])
    return advantages


def _pick(by_seat: Array, seats: Array) -> Array:
    return np.take_along_axis(by_seat, seats, axis=-1)
