"""A language model as an agent, on any server that speaks the OpenAI chat protocol.

    pip install openai
    export OPENAI_BASE_URL=http://127.0.0.1:8080/v1 OPENAI_MODEL=my-model OPENAI_API_KEY=...
    jungle tournament llm=examples/openai_chat.py:make_agent random --games 20 --on-illegal forfeit

The keywords of `make_agent` are options, as in `make_agent,max_tokens=500,transcripts=llm.jsonl`.
The key is not one of them, because results record an agent's options.
"""

import os
import re

import openai

from jungle_agents import TextAgent
from jungle_env import JungleError

PIECE = 8  # So many characters of the key in a row count as the key.


def make_agent(
    game,
    seed,
    model=None,
    retries=2,
    transcripts=None,
    timeout=120,
    max_retries=3,
    temperature=openai.omit,
    max_tokens=openai.omit,
    max_completion_tokens=openai.omit,
):
    """`retries` follow an answer without a move, and `max_retries` a request that failed."""
    # The address has no default, so that no key or prompt goes to a host that you did not name.
    address, model = required("OPENAI_BASE_URL"), model or required("OPENAI_MODEL")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    client = openai.OpenAI(
        base_url=address,
        api_key=key or "unused",  # A local server may need none, but the client does.
        timeout=timeout,
        max_retries=max_retries,
    )

    def ask(messages):
        try:
            completion = client.chat.completions.create(
                model=str(model),
                messages=messages,
                temperature=temperature,
                max_tokens=max_tokens,
                max_completion_tokens=max_completion_tokens,
            )
            answer = text_of(completion)
        except Exception as error:
            problem = without_key(f"{type(error).__name__}: {error}"[:1000], key)
        else:
            # A short key is a placeholder such as "none", which an answer may hold by chance.
            return answer.replace(key, "[key]") if len(key) >= PIECE else answer
        # Raised out here, the error does not carry the server's own, which may quote the key.
        raise JungleError(f"the request to OPENAI_BASE_URL failed: {problem}")

    return TextAgent(ask, game, retries, transcripts)


def required(name):
    if not (value := os.environ.get(name, "").strip()):
        raise JungleError(f"set the environment variable {name}")
    return value


def text_of(completion):
    """A model that refuses, or spends all its tokens on reasoning, has answered with nothing."""
    choices = getattr(completion, "choices", None)
    if not choices or choices[0].finish_reason == "error":
        raise ValueError(f"the reply holds no chat completion: {completion!r}")
    return choices[0].message.content or ""


def without_key(text, key):
    """Hide each word that holds a piece of the key, as a server may quote it cut or escaped."""
    pieces = [key[at : at + PIECE] for at in range(max(1, len(key) - PIECE + 1))] if key else []
    return re.sub(
        r"\S+", lambda word: "[key]" if any(p in word[0] for p in pieces) else word[0], text
    )
