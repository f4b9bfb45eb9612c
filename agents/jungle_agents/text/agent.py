"""The agent that asks a chat function for each move."""

import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any

from jungle_agents.agent import check_decision
from jungle_agents.text.answers import Reading, checked_strict, reading_of, without_thinking
from jungle_agents.text.awaiting import awaited, waiting
from jungle_agents.text.prompt import PROMPT_VERSION, checked_version, correction, messages_for
from jungle_agents.text.replies import Reply
from jungle_agents.text.transcripts import LENIENT, STRICT, add_transcript, transcript_path
from jungle_agents.text.usage import count_call
from jungle_env import Game, IllegalActionError, JungleError, State
from jungle_env.errors import whole_number
from jungle_env.files.disk import PathLike

Messages = list[dict[str, str]]

MAX_RETRIES = 100
# How much of a refused answer goes back to the model, and how much into an error.
_REPEATED, _QUOTED = 2000, 200


class TextAgent:
    """An agent that asks a language model, or any other chat function, for its moves.

    Each decision is a new conversation, whose first message has the rules, the sheets, the dice
    and the legal moves. A move that is the only legal one is played without a call.

    Calls of `ask` on different threads overlap. Those threads share the working folder, the
    environment and the global generators, so read any settings before `ask` is called.

    Args:
        ask: A function from a list of messages to the text of the answer. Each message is a dict
            with a `role`, which is `user` or `assistant`, and a `content`. It may be `async`, and
            then runs on one event loop of its own, which all agents share.
        game: The game that the agent is to play.
        retries: How often to ask again, with the reason, after an answer that does not give one
            legal move. It is at most 100.
        transcripts: A JSON Lines file, to which the conversation of each decision is added.
            Several agents and processes may share one.
        prompt_version: The version of the prompt, as for `prompt_for`.
        strict: Take nothing but a last line `Move: NAME`, as for `read_move`.

    Attributes:
        prompt_version: The version of the prompt's wording, which results record.
        facts: What else results record about it, and `resume` checks, by name. It has the
            `reading`, "lenient" or "strict". You may add text, such as the name of your `model`.

    Raises:
        JungleError: If an argument is invalid, or transcripts cannot be added to that file.
    """

    def __init__(
        self,
        ask: Callable[[Messages], str | Awaitable[str]],
        game: Game,
        retries: int = 2,
        transcripts: PathLike | None = None,
        prompt_version: int = PROMPT_VERSION,
        strict: bool = False,
    ) -> None:
        if not callable(ask):
            raise JungleError(f"ask must be a function of the messages, not {type(ask).__name__}")
        if not isinstance(game, Game):
            raise JungleError(f"game must be a jungle_env.Game, not {type(game).__name__}")
        self.game = game
        self.prompt_version: int = checked_version(prompt_version)
        self.facts: dict[str, str | int] = {"reading": STRICT if strict else LENIENT}
        self._ask, self._strict = ask, checked_strict(strict)
        self._retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self._transcripts = None if transcripts is None else transcript_path(transcripts)

    def act(self, state: State) -> int:
        """Ask for a move.

        Args:
            state: A position of this agent's game, in which a player has to decide.

        Returns:
            One of `state.legal_actions()`.

        Raises:
            IllegalActionError: If the last retry gives no legal move either. A tournament can
                count this as a forfeit.
            JungleError: If `ask` raises or returns something other than text, which is never a
                forfeit, or if there is nothing to decide.
        """
        state = check_decision(self.game, state)
        legal = {self.game.action_names[action]: action for action in state.legal_actions()}
        if len(legal) == 1:
            return state.legal_actions()[0]
        sent = messages_for(state, self.prompt_version)
        # The transcript has each answer whole, where the model gets back only a short form.
        kept: list[dict[str, Any]] = [*sent]
        reading = Reading()
        try:
            for _ in range(1 + self._retries):
                reply = self._reply(sent)
                count_call(state.turn_player, reply.tokens)
                answer, reading = reply.text, Reading(problem=reply.problem)
                if not reply.problem:
                    reading = reading_of(answer, state, self._strict)
                kept += [*sent[1:][-1:], _message("assistant", answer) | reply.details]
                if reading.move:
                    return legal[reading.move]
                # Some servers refuse an empty message.
                said = _shortened(without_thinking(answer), _REPEATED) or "(no answer)"
                again = correction(str(reading.problem), list(legal))
                sent += [_message("assistant", said), _message("user", again)]
        finally:
            self._keep(state, kept, reading)
        tries = "1 try" if self._retries == 0 else f"{1 + self._retries} tries"
        raise IllegalActionError(
            f"no move in {tries}: the last answer {reading.problem}: "
            f"{_shortened(answer, _QUOTED)!r}"
        )

    def _reply(self, messages: Messages) -> Reply:
        try:
            with waiting():
                answer: object = self._ask([message.copy() for message in messages])
                if inspect.isawaitable(answer):
                    answer = awaited(answer)
        except Exception as error:
            if type(error) is JungleError:  # It is already written for the user.
                raise
            raise JungleError(f"ask raised {type(error).__name__}: {error}") from error
        if not isinstance(answer, str | Reply):
            raise JungleError(f"ask must return the answer's text, not {type(answer).__name__}")
        return Reply(answer) if isinstance(answer, str) else answer

    def _keep(self, state: State, messages: list[dict[str, Any]], reading: Reading) -> None:
        if self._transcripts and len(messages) > 1:
            decision = {
                "prompt_version": self.prompt_version,
                "reading": STRICT if self._strict else LENIENT,
                "move": reading.move,
                "problem": reading.problem,
                "state": json.loads(state.to_json()),
                "messages": messages,
            }
            add_transcript(self._transcripts, decision)


def _message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"
