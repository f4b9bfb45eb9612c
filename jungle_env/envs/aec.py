"""The game as a PettingZoo AEC environment."""

from collections.abc import Iterator
from typing import Any, ClassVar

from gymnasium.spaces import Dict, Discrete
from numpy.typing import DTypeLike
from pettingzoo import AECEnv

from jungle_env.envs import spaces
from jungle_env.envs.rendering import Renderer, render_metadata
from jungle_env.errors import IllegalActionError, JungleError, suggest
from jungle_env.game import Game, LayoutLike
from jungle_env.kernels.schema import Array
from jungle_env.state import State
from jungle_env.stepping.one_game import GameStepper
from jungle_env.stepping.settings import MAX_ROUNDS, Reward, Settings
from jungle_env.version import ENV_VERSION


class JunglefeestEnv(AECEnv):
    """The game as a multi-agent environment, with PettingZoo's turn-based AEC interface.

    It rolls dice and plays forced moves itself, so each step has several legal actions. It checks
    actions and the order of calls on its own, and so needs none of PettingZoo's wrappers, which
    would cost more time than the game.

    A wrapper may end the game by setting `terminations` or `truncations`. The game cannot go on
    with an empty seat, so once one agent has left, the others are truncated.

    Args:
        players: The number of seats, from 2 to 4.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        reward: `"win"`, `"stars"`, `"margin"`, or a mapping of those to weights.
        max_rounds: A game is truncated after this many rounds.
        on_illegal: `"raise"` refuses an illegal action. With `"forfeit"` it loses the game.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or None.
        dtype: The type of the observations. Wrappers that rescale them need `"float32"`.

    Raises:
        JungleError: An argument is unknown or out of range, or the layout is refused.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": ENV_VERSION,
        **render_metadata(),
        "is_parallelizable": False,
    }

    def __init__(
        self,
        players: int = 2,
        layout: LayoutLike = "standard",
        reward: Reward = "win",
        max_rounds: int = MAX_ROUNDS,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        dtype: DTypeLike = "int8",
    ) -> None:
        super().__init__()
        self.game = game = Game(players, layout)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self.metadata = self.metadata | render_metadata(render_mode)  # type: ignore[misc]
        settings = Settings(reward, max_rounds, on_illegal)
        self._episode = GameStepper(game, settings, self._renderer.new_log())
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.agents: list[str] = []
        self.action_spaces = {agent: spaces.action_space(game) for agent in self._seats}
        self.observation_spaces = {
            agent: Dict(
                observation=spaces.observation_box(game, dtype), action_mask=spaces.mask_box(game)
            )
            for agent in self._seats
        }
        self.state_space = spaces.observation_box(game, dtype)
        self._converts = self.state_space.dtype != "int8"
        self._steps = 0

    @property
    def position(self) -> State:
        """The live state of the game. Search on its `clone()`."""
        self._require_reset()
        return self._episode.position

    def observation_space(self, agent: str) -> Dict:
        """Return an agent's observation space.

        Args:
            agent: One of `possible_agents`, such as `"player_0"`.

        Returns:
            A space with the keys `observation` and `action_mask`.

        Raises:
            JungleError: There is no such agent.
        """
        self._seat(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        """Return an agent's action space.

        Args:
            agent: One of `possible_agents`, such as `"player_0"`.

        Returns:
            A space with one id for each of `game.action_names`.

        Raises:
            JungleError: There is no such agent.
        """
        self._seat(agent)
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game, and run it to its first decision.

        Args:
            seed: Starts this seed's first game. With None, the next game starts.
            options: May hold a `position` to start from, as a `State` or its JSON, and `rolls`,
                the face indexes that the next dice are to show.

        Raises:
            JungleError: The seed or an option is refused.
        """
        self._episode.reset(seed, options)
        self.game = self._episode.position.game
        self._steps += 1
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._publish_step(self._episode.pay() if self._episode.ended else [0.0] * len(self.agents))

    def step(self, action: Any) -> None:
        """Play for `agent_selection`, and run the game to its next decision.

        Args:
            action: The id or name of a legal action, or None if the agent is terminated or
                truncated.

        Raises:
            IllegalActionError: The action is illegal, and `on_illegal` is `"raise"`.
            JungleError: No game is under way.
        """
        episode = self._episode
        # A refused action counts too, so that a loop can catch the error and ask again.
        self._steps += 1
        if not (self.agents and episode.started):
            self._require_reset()
            raise JungleError("the game is over and every agent has left: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent] or episode.ended:
            self._was_dead_step(action)
            return
        if self.render_mode:
            episode.clear_log()
        rewards = episode.step(action)
        self._cumulative_rewards[agent] = 0.0
        self._publish_step(rewards)

    def observe(self, agent: str) -> dict[str, Array]:
        """Return the observation and the action mask from an agent's seat.

        Args:
            agent: One of `possible_agents`, such as `"player_0"`.

        Returns:
            The `observation`, and an `action_mask` that is all zeros unless the agent is to move.

        Raises:
            JungleError: There is no such agent, or `reset` has not been called.
        """
        self._require_reset()
        observation, mask = self._episode.observe(self._seat(agent))
        if self._converts:
            observation = observation.astype(self.state_space.dtype)
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Return the observation, reward, flags and info of the agent that is to step.

        Args:
            observe: With False, the observation is left out and None takes its place.

        Returns:
            Its observation, its reward since its last step, terminated, truncated and its info.

        Raises:
            JungleError: `reset` has not been called.
        """
        self._require_reset()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Iterate over the agents in their order of play, until every agent has left.

        Args:
            max_iter: The largest number of iterations.

        Yields:
            The agent that is to step.

        Raises:
            JungleError: A turn of the loop called neither `step` nor `reset`.
        """
        self._require_reset()
        for _ in range(max_iter):
            if not self.agents:
                return
            steps = self._steps
            yield self.agent_selection
            if self._steps == steps:
                raise JungleError("call step() or reset() in each turn of an agent_iter() loop")

    def state(self) -> Array:
        """Return the global state, as a centralized critic would take it.

        Returns:
            Player 0's observation, since everything is public.
        """
        return self.position.observation(0).astype(self.state_space.dtype, copy=False)

    def render(self) -> Any:
        """Show the game in the environment's `render_mode`.

        Returns:
            Text for `"ansi"`, an array of height × width × RGB for `"rgb_array"`, and else None.
        """
        self._require_reset()
        return self._renderer.render_episode(self._episode)

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._renderer.close()

    def _was_dead_step(self, action: Any) -> None:
        if action is not None:
            raise IllegalActionError(
                f"action {action!r} is illegal: the game is over, so each agent steps with None"
            )
        for agent in self.agents:
            if not self.terminations[agent]:
                self.truncations[agent] = True
        super()._was_dead_step(None)

    def _publish_step(self, rewards: list[float]) -> None:
        episode, agents = self._episode, self.possible_agents
        for seat, agent in enumerate(agents):
            self.rewards[agent] = reward = rewards[seat]
            self._cumulative_rewards[agent] += reward
        self.agent_selection = agents[episode.position.turn_player]
        if episode.terminated:
            self.terminations = dict.fromkeys(agents, True)
        if episode.truncated:
            self.truncations = dict.fromkeys(agents, True)
        if self.render_mode == "human":
            self.render()

    def _seat(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise JungleError(f"unknown agent {agent!r}: {suggest(agent, self._seats)}") from None

    def _require_reset(self) -> None:
        if not self._episode.started:
            raise JungleError("call reset() first")
