"""One seat against agents, as a Gymnasium environment from a prompt to an answer."""

import string
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium

from jungle_agents.judges.chances import load_judge
from jungle_agents.text.answers import checked_strict, reading_of
from jungle_agents.text.prompt import PROMPT_VERSION, checked_version, legal_moves, prompt_for
from jungle_agents.text.reward import NO_MOVE_REWARD
from jungle_env import JungleError, State
from jungle_env.envs.gym_env import VersusEnv
from jungle_env.errors import suggest
from jungle_env.game import LayoutLike
from jungle_env.internal import snapshot_of
from jungle_env.kernels.schema import NONE
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS, REWARD_MODES, Reward
from jungle_env.words.log import cut_short_ending, forfeit_ending
from jungle_env.words.sentences import headline

_REWARDS = (*REWARD_MODES, "cost")
_LONGEST_TEXT = 100_000


class TextEnv(gymnasium.Env[str, str]):
    """One seat against agents. An observation is a prompt, and an action is the answer to it.

    An answer without a legal move forfeits the game. There are no retries.

    Args:
        opponents: An agent in any form that `load` takes, or a list to draw from.
        players: The number of seats, from 2 to 4.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        reward: `"win"`, `"stars"`, `"margin"` or a mapping of those to weights; or `"cost"`,
            which pays each answer minus the share of a win that it gave away, and a forfeit -1.
            Credit a cost to its own answer alone: a poor game's costs can add up to more than 1.
        seat: The learner's seat. By default each game draws one.
        max_rounds: A game is truncated after this many rounds.
        prompt_version: As for `prompt_for`.
        strict: As for `read_move`.
        judge: Who says what a move costs, as for `win_chances`. Only `"cost"` uses it.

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
    ) -> None:
        if isinstance(reward, str) and reward not in _REWARDS:
            raise JungleError(f"unknown reward {reward!r}: {suggest(reward, _REWARDS)}")
        self.prompt_version, self.strict = checked_version(prompt_version), checked_strict(strict)
        paid = "win" if reward == "cost" else reward
        self._versus = VersusEnv(opponents, players, layout, paid, seat, max_rounds, "forfeit")
        self.game = game = self._versus.game
        self._judge = load_judge(judge, game) if reward == "cost" else None
        self._max_rounds, self._is_under_way = max_rounds, False
        # A layout may name its kinds in any script.
        faces = (face for die in game.new_state().game.layout.dice for face in die)
        letters = "".join(sorted(set(string.printable).union(*game.action_names, *faces)))
        self.observation_space = gymnasium.spaces.Text(_LONGEST_TEXT, charset=letters)
        self.action_space = gymnasium.spaces.Text(_LONGEST_TEXT, min_length=0, charset=letters)

    @property
    def position(self) -> State:
        """The live state of the game. Search on its `clone()`."""
        return self._versus.position

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Start a game, and run it to the learner's first real choice.

        Args:
            seed: Starts this seed's first game. With None, the next game starts.
            options: May hold a `position` and `rolls`, as in the other environments.

        Returns:
            The prompt, and an info with the names of the `legal_moves` and the `seat`.

        Raises:
            AgentError: An opponent raised or played illegally.
            JungleError: The seed or an option is refused.
        """
        self._is_under_way = False
        self._versus.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        self._is_under_way = True
        return prompt_for(self.position, self.prompt_version), self._info()

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Play the move in an answer, and let the opponents play until the next real choice.

        Args:
            action: The model's answer, which may be any string.

        Returns:
            The next prompt or a line on how the game ended, the reward, terminated, truncated,
            and an info as from `reset`. That also has the `move` that was read, and the `problem`
            of an answer that forfeited. One of the two is None.

        Raises:
            AgentError: An opponent raised or played illegally.
            JungleError: No game is under way, or the answer is not a string.
        """
        if not self._is_under_way:
            raise JungleError("no game is under way: call reset()")
        asked = self.position.clone()
        reading = reading_of(action, asked, self.strict)
        move = NONE if reading.move is None else asked.game.action_id(reading.move)
        self._is_under_way = False  # It stays so if an opponent fails.
        with warnings.catch_warnings():  # A forfeit is everyday here, and the info tells of it.
            warnings.filterwarnings("ignore", ".*the game is forfeited", RuntimeWarning)
            _, reward, terminated, truncated, _ = self._versus.step(move)
        if self._judge and move == NONE:
            reward = NO_MOVE_REWARD
        elif self._judge:
            chances = self._judge.win_chances(asked)
            reward = chances[move] - max(chances.values())
        self._is_under_way = not (terminated or truncated)
        if move == NONE:
            text = forfeit_ending(self._versus.seat)
        elif terminated:
            text = headline(snapshot_of(self.position))
        elif truncated:
            text = cut_short_ending(self._max_rounds)
        else:
            text = prompt_for(self.position, self.prompt_version)
        return text, reward, terminated, truncated, self._info() | reading._asdict()

    def _info(self) -> dict[str, Any]:
        moves = legal_moves(self.position) if self._is_under_way else []
        return {"legal_moves": moves, "seat": self._versus.seat}
