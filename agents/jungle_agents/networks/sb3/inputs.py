"""Turning our observations into a model's inputs, in the form and scale that it learned from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jungle_env import Game, JungleError
from jungle_env.internal import layouts_of
from jungle_env.kernels.schema import Array
from jungle_env.layouts.loading import SHIPPED_LAYOUTS

OBSERVATION, MASK = "observation", "action_mask"

_OWN_INPUTS = (
    "If a wrapper changed its spaces, write a factory that makes the same change and calls the "
    "model, with jungle_train.integrations.TorchAgent"
)


@dataclass(frozen=True)
class Spaces:
    """The width of each input, in the model's order, and the number of actions.

    None stands for a space of a kind that our environments do not have.
    """

    widths: dict[str, int | None]
    is_dict: bool
    actions: int | None

    def check_kinds(self) -> None:
        """Refuse spaces that fit no layout."""
        if self.actions is None:
            raise JungleError("its action space is not Discrete from 0, so it is for another game")
        if None in self.widths.values() or self.widths.keys() - {MASK} != {OBSERVATION}:
            raise JungleError(
                f"its observation space is neither a flat Box nor a Dict of {OBSERVATION!r} and "
                f"{MASK!r}. {_OWN_INPUTS}"
            )

    def check_sizes(self, game: Game) -> None:
        """Refuse a game of other sizes. They are the same with any number of players."""
        own, needed = (self.widths[OBSERVATION], self.actions), _sizes(game)
        if own != needed:
            known = (*SHIPPED_LAYOUTS, *(f"{name}@0:256" for name in SHIPPED_LAYOUTS))
            fitting = [name for name in known if _sizes(Game(layout=name)) == own]
            advice = f"It fits the layout {fitting[0]!r}" if fitting else _OWN_INPUTS
            raise JungleError(
                f"it takes {own[0]} observation entries and has {own[1]} actions, but the layout "
                f"{layouts_of(game).name!r} has {needed[0]} and {needed[1]}. {advice}"
            )
        if (width := self.widths.get(MASK, self.actions)) != self.actions:
            raise JungleError(f"its {MASK} has {width} entries for {self.actions} actions")


class Inputs:
    """Makes a model's inputs. The statistics are read as they stand, and never updated."""

    def __init__(self, spaces: Spaces, statistics: "Statistics | None") -> None:
        self._spaces, self._statistics = spaces, statistics
        for key, moments in statistics.moments.items() if statistics else ():
            if moments.mean.shape != (spaces.widths.get(key),):
                raise JungleError(
                    f"the VecNormalize is not this model's: its {key} has the shape "
                    f"{moments.mean.shape}"
                )

    def __call__(self, observations: Array, masks: Array) -> Any:
        given = {OBSERVATION: observations, MASK: masks}
        parts = {key: given[key].astype(np.float32) for key in self._spaces.widths}
        if self._statistics:
            parts |= self._statistics.normalized(parts)
        return parts if self._spaces.is_dict else parts[OBSERVATION]


class Statistics:
    """The part of a `VecNormalize` that scales observations, without the env behind it."""

    def __init__(self, env: Any) -> None:
        moments = env.obs_rms if env.norm_obs else {}
        self.moments = moments if isinstance(moments, dict) else {OBSERVATION: moments}
        self._epsilon, self._clip = env.epsilon, env.clip_obs

    def normalized(self, parts: dict[str, Array]) -> dict[str, Array]:
        """Normalize those of the parts that have statistics."""
        scaled = {}
        for key, moments in self.moments.items():
            deviations = (parts[key] - moments.mean) / np.sqrt(moments.var + self._epsilon)
            scaled[key] = deviations.clip(-self._clip, self._clip).astype(np.float32)
        return scaled


def given_statistics(normalize: Any) -> Statistics | None:
    """Return the statistics that the option `normalize` holds, if any."""
    if normalize is None or normalize is False:
        return None
    if not hasattr(normalize, "norm_obs"):
        raise JungleError(f"normalize must be a VecNormalize or false, not {normalize!r:.80}")
    return Statistics(normalize)


def _sizes(game: Game) -> tuple[int, int]:
    return len(game.observation_names), len(game.action_names)
