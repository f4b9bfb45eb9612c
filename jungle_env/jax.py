"""The game for JAX, with Pgx's conventions. It needs the `jax` extra.

The rules are not written again here. Each step calls the kernels back, once for all the games
under a `vmap`, so they run on the host's CPU whichever device holds the arrays.
"""

import dataclasses
from typing import Any

import numpy as np

from jungle_env.errors import JungleError, import_extra
from jungle_env.game import Game, LayoutLike
from jungle_env.internal import blank_states, tables_of
from jungle_env.kernels import many_games, schema
from jungle_env.kernels.schema import NONE, OVER, Array
from jungle_env.layouts.family import seed_count
from jungle_env.positions import Positions, positions_of
from jungle_env.stepping.held_layouts import built_layouts
from jungle_env.stepping.layout_rows import KEPT_LAYOUTS
from jungle_env.stepping.many_games import observe
from jungle_env.stepping.settings import MAX_ROUNDS, Settings
from jungle_env.version import ENV_VERSION

__all__ = ["Env", "EnvState", "make"]

jax: Any = import_extra("jax", "jax")
jnp: Any = jax.numpy


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class EnvState:
    """A game at a decision or at its end, as an immutable pytree. `vmap` adds leading axes.

    Attributes:
        current_player: The seat that decides, as `int32`. It often stays the same over a step.
        observation: What that seat sees, as `int8`.
        legal_action_mask: True for each legal action, and for every action in a finished game.
        rewards: Each seat's `win` reward for the last step, as `float32`.
        terminated: Whether the game ended by the rules or by an illegal action.
        truncated: Whether the game was cut short by `max_rounds`, which pays nothing.
    """

    current_player: Any
    observation: Any
    legal_action_mask: Any
    rewards: Any
    terminated: Any
    truncated: Any
    _struct: Any = dataclasses.field(repr=False)
    _game: Game = dataclasses.field(repr=False, metadata={"static": True})

    @property
    def env_id(self) -> str:
        """The `id` of the environment."""
        return Env.id

    def replace(self, **fields: Any) -> "EnvState":
        """Return a copy with other values in these fields, as Pgx's wrappers ask for."""
        return dataclasses.replace(self, **fields)


class Env:
    """Pure functions over an `EnvState`, for `jit`, `vmap` and `scan`. `make` gives one.

    Attributes:
        id: `"junglefeest"`.
        version: `"v0"`, which fixes the rules, the observations and the action ids.
        game: The `Game`, which names the actions and the entries of an observation.
        num_players: The number of seats.
        num_actions: The length of a mask.
        observation_shape: The shape of one observation.
    """

    id, version = ENV_VERSION.split("_")

    def __init__(self, game: Game, max_rounds: int) -> None:
        self.game = game
        self.num_players = game.players
        self.num_actions = len(game.action_names)
        self.observation_shape = (len(game.observation_names),)
        self._settings = Settings(max_rounds=max_rounds)
        self._layouts = _all_layouts(game)
        no_stars = np.zeros(game.players)
        self._forfeit_of_seat_0 = self._settings.forfeit_rewards(game.new_state(), no_stars)

    def init(self, key: Any) -> EnvState:
        """Start a game.

        Args:
            key: A key of either kind, which rolls the dice and draws a family's layout.

        Returns:
            The first decision, or the end of a game in which nobody had a choice.
        """
        return self._call_host(self._start, _dice_key(key))

    def step(self, state: EnvState, action: Any, key: Any) -> EnvState:
        """Play an action, and then dice and forced moves up to the next decision.

        A finished game stays as it is, and pays nothing more. An illegal action loses: the game
        is terminated, and the other seats share the win.

        Args:
            state: One game. Use `vmap` for many.
            action: The id of an action.
            key: A fresh key for this step's dice. A state holds nothing about future dice.

        Returns:
            The next decision, or the end of the game.

        Raises:
            JungleError: The state is of another game, or the action is not one whole number.
        """
        action = self._checked_number("step", state, action)
        is_live = ~(state.terminated | state.truncated)
        is_legal = jnp.any(state.legal_action_mask & (jnp.arange(self.num_actions) == action))
        is_played, is_forfeit = is_live & is_legal, is_live & ~is_legal

        played = jnp.where(is_played, action.astype(jnp.int32), NONE)
        after = self._call_host(self._play, _dice_key(key), state._struct, played)  # noqa: SLF001
        forfeit = jnp.roll(jnp.float32(self._forfeit_of_seat_0), state.current_player)
        return after.replace(
            legal_action_mask=after.legal_action_mask | ~is_played,
            rewards=jnp.where(is_played, after.rewards, jnp.where(is_forfeit, forfeit, 0)),
            terminated=after.terminated | state.terminated | is_forfeit,
            truncated=after.truncated | state.truncated,
        )

    def observe(self, state: EnvState, player_id: Any = None) -> Any:
        """Return the observation from any seat.

        Args:
            state: One game. Use `vmap` for many.
            player_id: The seat, by default the one that decides. It counts on round the table, so
                `state.current_player + 1` is always the next player.

        Returns:
            What that seat sees, as `int8`.

        Raises:
            JungleError: The state is of another game, or the seat is not one whole number.
        """
        if player_id is None:
            self._check(state)
            return state.observation
        seat = self._checked_number("observe", state, player_id) % self.num_players
        like, struct = jax.ShapeDtypeStruct(self.observation_shape, np.int8), state._struct  # noqa: SLF001
        return jax.pure_callback(self._observe, like, struct, seat, vmap_method="broadcast_all")

    def positions(self, state: EnvState) -> Positions:
        """Copy games out of JAX, to draw them or to ask an agent. It does not work under `jit`.

        Args:
            state: One game or many. Several leading axes are flattened into one.

        Returns:
            Their positions. That of a game lost by an illegal action is the one before it.

        Raises:
            JungleError: The state is of another game.
        """
        self._check(state)
        return positions_of(self.game, self._layouts, _states(state._struct))  # noqa: SLF001

    def __reduce__(self) -> tuple[Any, ...]:
        return Env, (self.game, self._settings.max_rounds)

    def _check(self, state: EnvState) -> None:
        if not isinstance(state, EnvState):
            raise JungleError(f"expected a state from init or step, not {type(state).__name__}")
        if (game := state._game) != self.game:  # noqa: SLF001
            raise JungleError(f"this env plays {self.game}, but the state is of {game}")

    def _checked_number(self, method: str, state: EnvState, number: Any) -> Any:
        self._check(state)
        number = jnp.asarray(number)
        if number.shape or state.terminated.shape or not jnp.issubdtype(number.dtype, jnp.integer):
            raise JungleError(
                f"{method} takes one game and one whole number, not games of shape "
                f"{state.terminated.shape} and {number.dtype} of shape {number.shape}; "
                f"use jax.vmap(env.{method}) for many"
            )
        return number

    def _call_host(self, function: Any, *arguments: Any) -> EnvState:
        like = jax.ShapeDtypeStruct
        fields = (
            like((), np.int32),
            like(self.observation_shape, np.int8),
            like((self.num_actions,), bool),
            like((self.num_players,), np.float32),
            like((), bool),
            like((), bool),
            like((schema.STATE.itemsize,), np.uint8),
        )
        results = jax.pure_callback(function, fields, *arguments, vmap_method="broadcast_all")
        return EnvState(*results, _game=self.game)  # type: ignore[misc]

    # From here on, all runs on the host, and arrays have a leading axis for each `vmap`.

    def _start(self, keys: Any) -> tuple[Array, ...]:
        episodes = _episodes(keys)
        states, members = blank_states(self.game, len(episodes)), np.empty(len(episodes), np.int64)
        many_games.draw_members(len(self._layouts) - 1, episodes["dice_key"].copy(), members)
        states["layout"] = members
        many_games.start_games(self._layouts, states)
        return self._run(states, episodes, np.full(len(states), NONE), keys.shape[:-1])

    def _play(self, keys: Any, structs: Any, actions: Any) -> tuple[Array, ...]:
        flat_actions = np.asarray(actions).astype(np.int64).ravel()
        return self._run(_states(structs), _episodes(keys), flat_actions, keys.shape[:-1])

    def _observe(self, structs: Any, seats: Any) -> Array:
        states, observers = _states(structs), np.asarray(seats).ravel()
        seen, _ = observe(self.game, self._layouts, states, np.arange(len(states)), observers)
        return seen.reshape(seats.shape + self.observation_shape)

    def _run(
        self, states: Array, episodes: Array, actions: Array, shape: tuple[int, ...]
    ) -> tuple[Array, ...]:
        """Run to the next decisions, and return the fields of their `EnvState`s."""
        count, settings = len(states), self._settings.compiled
        games, movers = np.arange(count), np.empty(count, np.int8)
        many_games.play(self._layouts, settings, states, episodes, games, actions, movers)
        rewards = np.empty((count, self.num_players), np.float32)
        many_games.pay_all(settings, states, episodes, rewards)
        observations, masks = observe(self.game, self._layouts, states, games)
        has_ended, is_over = movers == NONE, states["phase"] == OVER
        masks[has_ended] = 1
        fields = (
            states["player"].astype(np.int32),
            observations,
            masks.view(bool),
            rewards,
            is_over,
            has_ended & ~is_over,
            states[:, None].view(np.uint8),
        )
        return tuple(field.reshape(shape + field.shape[1:]) for field in fields)


def make(players: int = 2, layout: LayoutLike = "standard", max_rounds: int = MAX_ROUNDS) -> Env:
    """Make the environment.

    Args:
        players: The number of players, from 2 to 4.
        layout: As for `Game`. A family may have up to 4,096 layouts, which are all built now.
        max_rounds: A game is truncated after this many rounds.

    Returns:
        An environment with `init` and `step`.

    Raises:
        JungleError: An argument is out of range, or the layout cannot be read.
    """
    return Env(Game(players, layout), max_rounds)


def _all_layouts(game: Game) -> Array:
    """Build all the game's layouts up front, since a state names its own by a fixed row."""
    if game.family is None:
        return tables_of(game).compiled
    if seed_count(game.family) > KEPT_LAYOUTS:
        raise JungleError(
            f"the JAX env takes a family of at most {KEPT_LAYOUTS:,} layouts, and "
            f"{game.family.name} has more; use a smaller one, or BatchEnv"
        )
    return built_layouts(game, list(game.family.seeds))


def _dice_key(key: Any) -> Any:
    """Draw a 64-bit key as two halves, since JAX has no 64-bit numbers by default."""
    return jax.random.bits(key, (2,), jnp.uint32)


def _episodes(dice_keys: Any) -> Array:
    words = np.asarray(dice_keys).ravel().view(np.int64)
    episodes = np.zeros(len(words), schema.EPISODE)
    episodes["dice_key"] = words
    return episodes


def _states(structs: Any) -> Array:
    """Copy JAX's bytes into structs that the kernels may write to."""
    return np.asarray(structs).flatten().view(schema.STATE)
