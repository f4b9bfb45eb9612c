"""One seat against agents, as a Gymnasium environment from a prompt to an answer."""

import string
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from gymnasium.spaces import Text
from gymnasium.vector.utils import create_shared_memory

from jungle_agents.judges.chances import costs_of, load_judge, win_chances
from jungle_agents.text.answers import checked_strict, reading_of
from jungle_agents.text.prompt import PROMPT_VERSION, checked_version, legal_moves, prompt_for
from jungle_agents.text.reward import NO_MOVE_REWARD
from jungle_env import JungleError, Positions
from jungle_env.envs.gym_env import VersusEnv
from jungle_env.errors import suggest
from jungle_env.game import LayoutLike
from jungle_env.internal import action_number, snapshot_of
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS, REWARD_MODES, Reward
from jungle_env.words.sentences import headline

_REWARDS = (*REWARD_MODES, "cost")
_LONGEST_TEXT = 100_000


class _Prompts(Text):
    """A `Text` space that refuses shared memory, which Gymnasium reads before it is filled."""


@create_shared_memory.register(_Prompts)
def _refuse_shared_memory(space: _Prompts, n: int = 1, ctx: Any = None) -> NoReturn:
    raise JungleError(
        "Gymnasium's shared memory cannot carry prompts: give AsyncVectorEnv shared_memory=False, "
        'or give make_vec vector_kwargs={"shared_memory": False}'
    )


class _Answers(Text):
    """A `Text` space that contains every string. Only its samples keep to its limits."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class TextEnv(VersusEnv):
    """A Gymnasium environment for language models: it observes a prompt and takes an answer.

    Its Gymnasium id is `"jungle_agents:JunglefeestText-v0"`. There are no retries. An answer
    without a legal move forfeits the game, except under the reward `"cost"`. There it pays -1, and
    the game goes on with the costliest legal move, so that quitting never pays.

    Args:
        opponents: An agent in any form that `load` takes, or a list to draw from.
        players: The number of seats, from 2 to 4.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        reward: `"win"`, `"stars"`, `"margin"` or a mapping of those to weights; or `"cost"`,
            which pays each answer minus its regret: the win probability that it gave away.
        seat: The learner's seat. By default each game draws one.
        max_rounds: A game is truncated after this many rounds.
        prompt_version: As for `prompt_for`.
        strict: As for `read_move`.
        judge: The agent that estimates regret, as for `win_chances`. Only `"cost"` uses it.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or None.

    Raises:
        JungleError: An argument is unknown or out of range, the layout or judge is refused, or
            `"cost"` is asked of a game that has no judge.
    """

    def __init__(
        self,
        opponents: AgentLike | Sequence[AgentLike] = "greedy",
        players: int = 2,
        layout: LayoutLike = "standard",
        reward: Reward = "win",
        seat: int | None = None,
        max_rounds: int = MAX_ROUNDS,
        prompt_version: int = PROMPT_VERSION,
        strict: bool = True,
        judge: AgentLike | None = None,
        render_mode: str | None = None,
    ) -> None:
        if isinstance(reward, str) and reward not in _REWARDS:
            raise JungleError(f"unknown reward {reward!r}: {suggest(reward, _REWARDS)}")
        self.prompt_version, self.strict = checked_version(prompt_version), checked_strict(strict)
        paid = "win" if reward == "cost" else reward
        super().__init__(
            opponents, players, layout, paid, seat, max_rounds, render_mode=render_mode
        )
        self._judge = load_judge(judge, self.game) if reward == "cost" else None
        # A layout may name its kinds in any script.
        faces = (face for die in self.game.new_state().game.layout.dice for face in die)
        letters = "".join(sorted(set(string.printable).union(*self.game.action_names, *faces)))
        self.observation_space = _Prompts(_LONGEST_TEXT, charset=letters)
        self.action_space = _Answers(_LONGEST_TEXT, min_length=0, charset=letters)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game, and run it to the learner's first decision.

        Args:
            seed: Starts this seed's first game. With None, the next game starts.
            options: May hold a `position` and `rolls`, as in the other environments.

        Returns:
            The prompt, and an info with the names of the `legal_moves` and the `seat`.

        Raises:
            AgentError: An opponent raised or played illegally.
            JungleError: The seed or an option is refused.
        """
        return super().reset(seed=seed, options=options)

    def step(self, action: str) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the move in an answer, and let the opponents play until the next decision.

        Args:
            action: The model's answer, which may be any string.

        Returns:
            The next prompt or a line on how the game ended, the reward, terminated, truncated,
            and an info as from `reset`. That also has the `move` that was played, or None after a
            forfeit, and the `problem` of an answer without a legal move, or else None.

        Raises:
            AgentError: An opponent raised or played illegally.
            JungleError: No game is under way, or the answer is not a string.
        """
        self._begin_step()
        reading = reading_of(action, self.position, self.strict)
        move = reading.move
        if self._judge:
            costs = costs_of(win_chances(Positions([self.position]), self._judge))[0]
            move = move or self.game.action_names[np.nanargmax(costs)]
        self.last_action = action_number(self.position, move)
        rewards = self._episode.step(move) if move else self._episode.forfeit()
        text, reward, terminated, truncated, info = self._finish_step(rewards)
        if self._judge:
            reward = 0.0 - costs.item(self.last_action) if reading.move else NO_MOVE_REWARD
        info |= {"move": move, "problem": reading.problem}
        return text, reward, terminated, truncated, info

    def _view(self) -> tuple[str, dict[str, Any]]:
        if self._episode.ended:
            text, moves = self._episode.early_ending or headline(snapshot_of(self.position)), []
        else:
            text, moves = prompt_for(self.position, self.prompt_version), legal_moves(self.position)
        return text, {"legal_moves": moves, "seat": self.seat}
