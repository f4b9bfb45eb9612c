"""Playing by a network: from observations to logits, and from logits to a legal action."""

from typing import Any

import numpy as np

from jungle_agents.agent import FIRST_GAME, BuiltInAgent
from jungle_env import Game, JungleError
from jungle_env.internal import is_whole_family, tables_of
from jungle_env.kernels.schema import Array
from jungle_env.stepping.many_games import observe


class NetworkAgent(BuiltInAgent):
    """Plays its best legal action, or with `sample`, draws one by its probability.

    A new kind of network supplies `logits`, and nothing else.
    """

    # What `act_batch` turns observations into. None leaves them as they are.
    _observation_type: type | None = None

    def __init__(self, game: Game, seed: int, sample: bool = False) -> None:
        super().__init__(game, seed)
        if sample not in (True, False):
            raise JungleError(f"sample must be true or false, not {sample!r}")
        self._sample = bool(sample)

    def logits(self, observations: Array, masks: Array) -> Array:
        """Return (n, actions) logits. Those of illegal actions are ignored."""
        raise NotImplementedError

    def act_on_states(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        return self._choose(*observe(self.game, self._described(layouts), states, indices), keys)

    def act_batch(self, observations: Any, masks: Any) -> Array:
        """Choose an action in each of many positions.

        Args:
            observations: Numbers of shape (n, entries), each row from the mover's seat.
            masks: Numbers of shape (n, actions), which are zero for the illegal actions.

        Returns:
            A legal action for each row, as int64.

        Raises:
            JungleError: If an array has another shape or holds no numbers, or a mask is empty.
        """
        observations, masks = self._with_description(np.asarray(observations)), np.asarray(masks)
        rows = observations.shape[:1]
        entries, actions = len(self.game.observation_names), len(self.game.action_names)
        shapes = (*rows, entries), (*rows, actions)
        if not rows or (observations.shape, masks.shape) != shapes:
            raise JungleError(
                f"expected observations and masks of shapes (n, {entries}) and (n, {actions}), "
                f"not {observations.shape} and {masks.shape}"
            )
        if {observations.dtype.kind, masks.dtype.kind} - set("biuf"):
            raise JungleError("observations and masks must be numbers")
        if not masks.any(axis=1).all():
            raise JungleError("every mask needs a legal action")
        keys = self._rng.draw(FIRST_GAME.repeat(len(masks)))
        observations = np.array(observations, self._observation_type, order="C")
        return self._choose(observations, np.array(masks != 0, np.int8, order="C"), keys)

    def _with_description(self, observations: Array) -> Array:
        """Append the family's entries to observations that were made for its single layout."""
        names = tables_of(self.game).arranger.names
        plain = len(self.game.observation_names) - len(names)
        if not names or is_whole_family(self.game) or observations.shape[1:] != (plain,):
            return observations
        description = self.game.new_state().observation()[plain:]
        return np.hstack([observations, np.tile(description, (len(observations), 1))])

    def _choose(self, observations: Array, masks: Array, keys: Array) -> Array:
        if not len(masks):
            return np.zeros(0, np.int64)
        logits = self.logits(observations, masks)
        return _drawn(logits, masks, keys) if self._sample else best_legal(logits, masks)


def best_legal(logits: Array, masks: Array) -> Array:
    """Return the legal action with the highest logit in each row."""
    return _masked(logits, masks).argmax(axis=1)


def _drawn(logits: Array, masks: Array, keys: Array) -> Array:
    logits = _masked(logits, masks).astype(np.float64)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
    fractions = (keys.astype(np.uint64) >> np.uint64(32)) / 2**32
    return (odds > (fractions * odds[:, -1])[:, None]).argmax(axis=1)


def _masked(logits: Array, masks: Array) -> Array:
    # Made finite, so that a legal action rated minus infinity still beats an illegal one.
    return np.where(masks, np.nan_to_num(logits), -np.inf)
