"""The built-in agent `chat`: a model on any server that speaks the OpenAI chat protocol."""

import json
import os
import re
from typing import Any

from jungle_agents.text.agent import MAX_RETRIES, Messages, TextAgent
from jungle_agents.text.server import server_at
from jungle_env import Game, JungleError
from jungle_env.errors import whole_number
from jungle_env.files.disk import PathLike, read_text, user_path
from jungle_env.files.json_text import parse_object

# These options change no answer, so a run may be resumed with other values.
INCIDENTAL_OPTIONS = ("timeout", "max_retries", "transcripts", "api_key_env")
_MAX_EXTRA_BYTES = 2**20


def chat_agent(
    game: Game,
    _agent_seed: int,
    /,
    model: str | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    retries: int = 2,
    transcripts: PathLike | None = None,
    timeout: float = 600,
    max_retries: int | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    max_completion_tokens: int | None = None,
    top_p: float | None = None,
    reasoning_effort: str | None = None,
    seed: int | None = None,
    extra_body: PathLike | None = None,
    prompt_version: int = 1,
    strict: bool = False,
) -> TextAgent:
    """Make a `TextAgent` that asks a server. The key is no option, because results record those.

    `retries` follow an answer without a move, and `max_retries` a request that failed.
    """
    address, key = _address_and_key(base_url, api_key_env)
    server = server_at(address, os.getpid())
    if not (model := str(model or _variable("OPENAI_MODEL"))):
        raise JungleError("add ,model=NAME, or set the environment variable OPENAI_MODEL")
    if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not 0 < timeout < 1e6:
        raise JungleError(f"timeout must be a positive number of seconds, not {timeout!r}")
    if max_retries is not None:
        max_retries = whole_number("max_retries", max_retries, 0, MAX_RETRIES)
    settings = {
        "model": model,
        "temperature": temperature,
        "max_tokens": max_tokens,
        "max_completion_tokens": max_completion_tokens,
        "top_p": top_p,
        "reasoning_effort": reasoning_effort,
        "seed": None if seed is None else whole_number("seed", seed, 0),
    }
    # Some servers refuse a field that they do not know, even if it is null.
    request = {name: value for name, value in settings.items() if value is not None}
    if extra_body is not None:
        request |= _extra_fields(extra_body, taken={*request, "messages"})

    def ask(messages: Messages) -> Any:
        return server.reply(request | {"messages": messages}, key, timeout, max_retries)

    agent = TextAgent(ask, game, retries, transcripts, prompt_version, strict)
    agent.facts["model"] = model
    return agent


def _address_and_key(base_url: object, api_key_env: object) -> tuple[str, str]:
    """Pair a server with the key that was named for it. No error quotes what may be a key."""
    # The address has no default, so that no key or prompt goes to a host that nobody named.
    usual = _variable("OPENAI_BASE_URL").rstrip("/")
    address = usual if base_url is None else str(base_url).rstrip("/")
    if not address:
        raise JungleError(
            "add ,base_url=ADDRESS, or set the environment variable OPENAI_BASE_URL, "
            "as in http://127.0.0.1:8000/v1"
        )
    if base_url is not None and re.search(r"[@?]", address):
        raise JungleError(
            "results record base_url, so an address with a password or a query must be given in "
            "the environment variable OPENAI_BASE_URL"
        )
    if api_key_env is None:
        key = _variable("OPENAI_API_KEY") if address == usual else ""
    elif base_url is None:
        raise JungleError("api_key_env needs base_url, the server that this key is for")
    elif not (key := _variable(str(api_key_env))):
        raise JungleError(
            "api_key_env names no environment variable that is set; give the variable's name, "
            "without a $, and never the key itself"
        )
    if not (key.isascii() and key.isprintable()):
        raise JungleError("the key holds a line break or a character that is not ASCII")
    return address, key


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _extra_fields(path: PathLike, taken: set[str]) -> dict[str, Any]:
    if not isinstance(path, str | os.PathLike):
        raise JungleError(f"extra_body must be the path of a JSON file, not {path!r:.80}")
    text = read_text(user_path(path), _MAX_EXTRA_BYTES)
    fields = parse_object(text, str(path), _MAX_EXTRA_BYTES, keeps_case=True)
    for name, value in fields.items():
        if name in taken or (name == "stream" and value):
            raise JungleError(f"{path}: leave out {name!r}, which the agent or its options set")
    try:
        json.dumps(fields, allow_nan=False)
    except ValueError:
        raise JungleError(f"{path}: holds a number that is not finite") from None
    return fields
