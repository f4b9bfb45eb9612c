"""What a model replied, in the shapes that servers give to the OpenAI chat protocol."""

import re
from dataclasses import dataclass, field
from typing import Any

_CUT_OFF = "was cut off at the limit on its length, so answer more briefly"
_TOOL = "calls a tool, but there is none"
# The endings that are the model's own doing, with what is wrong with each. Any other, such as
# `error`, `abort` or `content_filter`, is the server's.
_ENDINGS = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "stop_sequence", "end_turn")),
    **dict.fromkeys(("length", "model_length", "max_tokens"), _CUT_OFF),
    **dict.fromkeys(("tool_calls", "function_call"), _TOOL),
    "repetition": "was cut off because it kept repeating itself",
    "malformed": "is in a form that the server cannot parse",
}
# The words by which OpenAI, Groq, Gemini and Ollama report such an ending as an error.
_REPORTED_ENDING = re.compile(
    r"(?P<length>model output limit was reached|max completion tokens reached)"
    r"|(?P<tool_calls>tool_use_failed|malformed_function_call|unexpected_tool_call"
    r"|error parsing tool call)"
    r"|(?P<malformed>output_parse_failed)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reply:
    """A model's reply. With a `problem`, which follows "Your answer", no move is read from it.

    `details` go into the transcript. `tokens` are those of the prompt and of the completion.
    """

    text: str
    problem: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    tokens: tuple[int, int] | None = None


def read_reply(body: Any) -> Reply:
    """Read a chat completion or an error. A `ValueError` means that the fault is the server's."""
    match body:
        case {"choices": [{"message": dict(message)} as choice, *_]} if not (
            body.get("error") or choice.get("error")
        ):
            ending = str(choice.get("finish_reason") or "").lower()
        case _:
            message, ending = {}, "error"
    if ending not in _ENDINGS:
        if not (reported := _REPORTED_ENDING.search(str(body))):
            raise ValueError(ending)
        ending = str(reported.lastgroup)
    content = message.get("content")
    text = _text_of(content, "text")
    thought = message.get("reasoning") or message.get("reasoning_content")
    details = {
        "reasoning": _text_of(thought, "text") or _text_of(content, "thinking"),
        "refusal": _text_of(message.get("refusal"), "text") or _text_of(content, "refusal"),
        "tool_calls": message.get("tool_calls") or message.get("function_call"),
        "finish_reason": ending,
    }
    problem = "is a refusal" if details["refusal"] else _ENDINGS[ending]
    if not problem and not text.strip():
        problem = "has nothing after its reasoning" if details["reasoning"] else "is empty"
        problem = _TOOL if details["tool_calls"] else problem
    if tokens := _tokens(body):
        details["usage"] = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    return Reply(text, problem, {key: value for key, value in details.items() if value}, tokens)


def _tokens(body: Any) -> tuple[int, int] | None:
    """Count the prompt's tokens and the model's. Some servers put thinking only in the total."""
    match body:
        case {"usage": {"prompt_tokens": int(prompt)} as usage}:
            made = [usage.get("completion_tokens")]
            if isinstance(usage.get("total_tokens"), int):
                made.append(usage["total_tokens"] - prompt)
            if counts := [count for count in made if isinstance(count, int)]:
                return prompt, max(counts)
    return None


def _text_of(content: Any, kind: str) -> str:
    """Extract the text of one `kind` from content, which is a string or a list of typed parts."""
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        return "".join(_text_of(part.get(kind), "text") for part in content)
    if not isinstance(content, str | None):
        raise ValueError(content)
    return content if content and kind == "text" else ""
