"""Many games stepped at once, with the caller moving for every seat."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any, cast

import numpy as np

from jungle_env.errors import JungleError, whole_number
from jungle_env.game import Game, LayoutLike
from jungle_env.internal import blank_states
from jungle_env.kernels import many_games
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import NONE, Array
from jungle_env.positions import Positions, positions_of
from jungle_env.runtime.reused_buffers import BufferPool
from jungle_env.runtime.threads import MAX_THREADS, in_slices
from jungle_env.state import State
from jungle_env.stepping.many_games import BatchStepper, Outputs, observe
from jungle_env.stepping.settings import MAX_ROUNDS, Reward, Settings, checked_seed

# Stepping fewer games, or checking or drawing fewer actions, takes less than waking a thread.
_GAMES_WORTH_A_THREAD = 2048
_ACTIONS_WORTH_A_THREAD = 16_384


@dataclass(frozen=True)
class BatchStep:
    """The result of `BatchEnv.reset` or `step`, with a row for each slot (sub-environment).

    In a slot whose game has just ended, the first three fields belong to its next game.
    """

    observation: Array
    """(envs, entries) int8, from the seat of the player to move."""
    action_mask: Array
    """(envs, actions) int8."""
    player: Array
    """(envs,) int8: the seat that is to move."""
    rewards: Array
    """(envs, players) float32: what each seat earned in this step."""
    terminated: Array
    """(envs,) bool: the rules or a forfeit ended the game in this step."""
    truncated: Array
    """(envs,) bool: the round limit ended it."""
    finished: Array
    """The slots that are terminated or truncated, in order."""
    final_observation: Array
    """(finished, players, entries) int8: each seat's last observation of those games."""
    final_stars: Array
    """(finished, players) int8: each seat's score in those games."""


class BatchEnv:
    """A vectorized self-play environment, in which the caller moves for every seat.

    Each sub-environment is called a slot. A finished game is reset in the same step, and a game's
    dice depend only on the seed, its slot and its number in that slot.

    Args:
        num_envs: The number of games that are played side by side.
        players: The number of seats, from 2 to 4.
        seed: Fixes the dice and `random_actions`. With None, a fresh one is drawn.
        threads: How many threads share the games. The results do not depend on it.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        reward: `"win"`, `"stars"`, `"margin"`, or a mapping of those to weights.
        max_rounds: A game is truncated after this many rounds.
        on_illegal: `"raise"` refuses an illegal action. With `"forfeit"` it loses the game.
        reuse_buffers: Lets each step overwrite the arrays of the one before, which saves time.

    Raises:
        JungleError: An argument is unknown or out of range, or the layout is refused.
    """

    def __init__(
        self,
        num_envs: int = 4096,
        players: int = 2,
        seed: int | None = 0,
        threads: int = 1,
        layout: LayoutLike = "standard",
        reward: Reward = "win",
        max_rounds: int = MAX_ROUNDS,
        on_illegal: str = "raise",
        reuse_buffers: bool = False,
    ) -> None:
        self._slots = BatchStepper(
            Game(players, layout), num_envs, Settings(reward, max_rounds, on_illegal)
        )
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._observations = BufferPool((self.num_envs, len(self.game.observation_names)), np.int8)
        self._masks = BufferPool((self.num_envs, len(self.game.action_names)), np.int8)
        self._buffers = self._new_buffers() if reuse_buffers else None
        self._started = False
        self._use_seed(checked_seed(seed))

    @property
    def game(self) -> Game:
        """The game that every slot plays."""
        return self._slots.game

    @property
    def num_envs(self) -> int:
        """The number of slots."""
        return self._slots.count

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start a game in every slot.

        Args:
            seed: Starts each slot's first game under this seed. With None, its next game starts.

        Returns:
            The first decision of each game.

        Raises:
            JungleError: The seed is not a whole number from 0 up.
        """
        if seed is not None:
            self._use_seed(checked_seed(seed))
        slots = self._slots
        self._started = False
        slots.start_next(slots.all)
        self._started = True
        players = slots.states["player"].astype(np.int8)
        return BatchStep(
            *slots.observe(slots.all, players),
            players,
            np.zeros((slots.count, self.game.players), np.float32),
            np.zeros(slots.count, bool),
            np.zeros(slots.count, bool),
            *self._last_views(slots.all[:0]),
        )

    def step(self, actions: Any) -> BatchStep:
        """Play one action in every slot, and run each game to its next decision.

        Args:
            actions: An action id for each slot.

        Returns:
            The rewards of this step, and the next decision of each slot.

        Raises:
            IllegalActionError: An action is illegal, and `on_illegal` is `"raise"`. No game has
                changed.
            JungleError: `actions` has the wrong shape or type, or `reset` has not been called.
        """
        self._require_reset()
        slots = self._slots
        actions = slots.read_actions(actions)
        forfeits = {} if self._are_legal(actions) else slots.forfeits(slots.all, actions)
        if forfeits:
            actions = actions.copy()
            actions[list(forfeits)] = NONE
        # The caller gets views, so that reshaping one in place cannot mislead the kernel.
        outputs = cast(Outputs, tuple(map(np.ndarray.view, self._buffers or self._new_buffers())))
        self._started = False
        step_slice = partial(slots.step_slice, actions, outputs, self._final_states)
        in_slices(step_slice, slots.count, self._threads, _GAMES_WORTH_A_THREAD)
        observations, masks, players, rewards, terminated, truncated = outputs
        # The last views come first, because a new layout may take the row of a finished game's.
        endings = self._last_views((terminated | truncated).nonzero()[0])
        if len(late := slots.start_unbuilt(endings[0])):
            players[late] = slots.states["player"][late]
            observations[late], masks[late] = slots.observe(late)
        self._started = True
        for slot, last_rewards in forfeits.items():
            rewards[slot] = last_rewards
        return BatchStep(*outputs, *endings)

    def random_actions(self) -> Array:
        """Sample legal actions, from a random stream that is independent of the dice.

        Returns:
            A uniformly random legal action for every slot.

        Raises:
            JungleError: `reset` has not been called.
        """
        self._require_reset()
        slots, actions = self._slots, np.empty(self.num_envs, np.int64)
        self._random_draws += 1
        key = stream_key(self._seed, f"random actions {self._random_draws}")

        def draw_slice(part: slice) -> None:
            many_games.random_actions(
                slots.layouts, slots.states, key, actions, part.start, part.stop
            )

        in_slices(draw_slice, slots.count, self._threads, _ACTIONS_WORTH_A_THREAD)
        return actions

    def position(self, slot: int) -> State:
        """Return the state of one slot's game.

        Args:
            slot: The number of its slot.

        Returns:
            A copy of its state.

        Raises:
            JungleError: There is no such slot, or `reset` has not been called.
        """
        self._require_reset()
        return self._slots.position(whole_number("slot", slot, 0, self.num_envs - 1))

    def positions(self) -> Positions:
        """Return the states of all the games, for example to search from.

        Returns:
            A copy of every slot's position, which later steps leave as it is.

        Raises:
            JungleError: `reset` has not been called.
        """
        self._require_reset()
        return positions_of(self.game, self._slots.layouts, self._slots.states)

    @cached_property
    def _final_states(self) -> Array:
        """The buffer that keeps a slot's finished game while its next one begins."""
        return blank_states(self.game, self.num_envs)

    def _are_legal(self, actions: Array) -> bool:
        slots = self._slots
        illegal: list[int] = []

        def check_slice(part: slice) -> None:
            illegal.extend(islice(slots.illegal(slots.all[part], actions[part]), 1))

        in_slices(check_slice, slots.count, self._threads, _ACTIONS_WORTH_A_THREAD)
        return not illegal

    def _use_seed(self, seed: int) -> None:
        self._seed, self._random_draws = seed, 0
        self._slots.seed(seed)

    def _new_buffers(self) -> Outputs:
        game, count = self.game, self.num_envs
        return (
            self._observations.take(),
            self._masks.take(),
            np.empty(count, np.int8),
            np.empty((count, game.players), np.float32),
            np.empty(count, bool),
            np.empty(count, bool),
        )

    def _last_views(self, finished: Array) -> tuple[Array, Array, Array]:
        players, entries = self.game.players, len(self.game.observation_names)
        seats = np.arange(len(finished) * players) % players
        batch = self._slots.layouts, self._final_states, finished.repeat(players)
        observations, _ = observe(self.game, *batch, seats)
        stars = self._final_states["stars"][finished, :players]
        return finished, observations.reshape(-1, players, entries), stars

    def _require_reset(self) -> None:
        if not self._started:
            raise JungleError("call reset() first")
