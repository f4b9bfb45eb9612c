"""Getting a reply from a chat server that may be slow, busy or down. Only this file retries."""

import asyncio
import json
import logging
import math
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from random import SystemRandom
from typing import Any

from jungle_agents.text.awaiting import awaited, waiting
from jungle_agents.text.replies import Reply, read_reply
from jungle_env import JungleError
from jungle_env.errors import import_extra, printable

# Pauses double from the first to the longest, so many retries take four minutes.
_FEW_RETRIES, _MANY_RETRIES = 3, 10
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_ASKED_PAUSE = 0.5, 60, 900  # seconds
_PIECE = 8  # So many characters of the key in a row count as the key.
_QUOTED = 500  # characters of a server's error

_CHECK_KEY = "check the key in api_key_env's variable, or in OPENAI_API_KEY for OPENAI_BASE_URL"
_CHECK_ADDRESS = "check that the server runs at this address, with http or https as given"
_WAIT = "wait for the server, or raise max_retries"
_ADVICE = {
    401: _CHECK_KEY,
    402: "check the account's credit",
    403: _CHECK_KEY,
    404: "check the model's name, and the address, which often ends in /v1",
    429: "lower --concurrency, or wait for the limit to pass",
}


@dataclass(frozen=True)
class _Failure:
    """A failed request, with its default `retries` and the `pause` that the server asked for."""

    cause: str
    advice: str
    retries: int
    pause: float = 0
    is_busy: bool = False


class Server:
    """A chat server's connections, which all games of one process share."""

    def __init__(self, address: str) -> None:
        self._http = http = import_extra("httpx2", "chat")
        url = None
        with suppress(http.InvalidURL):
            url = http.URL(address)
        if not (url and url.host and url.scheme in ("http", "https") and (url.port or 0) < 2**16):
            raise JungleError(
                "the server's address must begin with http:// or https://, and have a host and a "
                "valid port, as in http://127.0.0.1:8000/v1"
            )
        self._url = url.copy_with(path=f"{url.path.rstrip('/')}/chat/completions")
        self._name = f"{url.scheme}://{url.netloc.decode()}{url.path}"  # It shows no password.
        # The client drops the key when it follows a redirect to another server.
        limits = http.Limits(max_connections=None, max_keepalive_connections=20)
        self._client = http.AsyncClient(timeout=None, limits=limits, follow_redirects=True)
        self._replied_at = self._warned_at = -math.inf

    def reply(
        self, request: dict[str, Any], key: str, timeout: float, max_retries: int | None
    ) -> Reply:
        """Send a request until it has a reply, or raise an error that says what to change."""
        tries, retries, backoff = 1, 0, _FIRST_PAUSE
        paused_at = time.monotonic()
        while True:
            with waiting():  # A run that has stopped sends nothing more.
                outcome = self._attempt(request, key, timeout)
            if isinstance(outcome, Reply):
                return outcome
            if outcome.is_busy and self._replied_at > paused_at:
                retries = 0  # The server is serving other games, so this one's turn will come.
            most = max_retries if outcome.retries and max_retries is not None else outcome.retries
            if retries >= most:
                break
            self._warn(f"{self._name} {outcome.cause}; trying again")
            paused_at = time.monotonic()
            # Games that failed together do not all come back together.
            time.sleep(max(backoff, outcome.pause) * SystemRandom().uniform(1, 1.25))
            tries, retries, backoff = tries + 1, retries + 1, min(2 * backoff, _LONGEST_PAUSE)
        tried = "" if tries == 1 else f" (tried {tries} times)"
        raise JungleError(f"{self._name} {outcome.cause}{tried}; {outcome.advice}")

    def _attempt(self, request: dict[str, Any], key: str, timeout: float) -> Reply | _Failure:
        # An address that has never replied is more likely wrong than down.
        patience = _MANY_RETRIES if self._replied_at > -math.inf else _FEW_RETRIES
        try:
            response = awaited(self._post(request, key, timeout))
        except self._http.RequestError as error:
            cause = f"cannot be reached: {_quoted(_root_cause(error), key)}"
            return _Failure(cause, _CHECK_ADDRESS, patience)
        if response is None:  # Each repeat may be billed.
            return _Failure(f"gave no reply for {timeout:g} s", "raise timeout", _FEW_RETRIES)
        body = response.text
        try:
            body = json.loads(body, object_hook=lambda fields: _with_key_hidden(fields, key))
            reply = read_reply(body if response.is_success else {"error": body})
        except ValueError:
            said = _quoted(str(body), key)
            if not response.is_success:
                return _refusal(response, said)
            if isinstance(body, str):
                return _Failure(f"sent no chat completion: {said}", _ADVICE[404], patience)
            return _Failure(
                f"sent no chat completion that it finished: {said}", _WAIT, _MANY_RETRIES
            )
        self._replied_at = time.monotonic()
        return reply

    async def _post(self, request: dict[str, Any], key: str, timeout: float) -> Any:
        """Wait for the response, or give None once the server has replied to nobody for so long.

        So the time that a request spends in a moving queue does not count.
        """
        # A local server may want a key, and take any.
        headers = {"Authorization": f"Bearer {key or 'unused'}", "Content-Type": "application/json"}
        sent_at = time.monotonic()
        sending = self._client.post(self._url, content=json.dumps(request), headers=headers)
        task = asyncio.create_task(sending)
        try:
            while (left := max(sent_at, self._replied_at) + timeout - time.monotonic()) > 0:
                await asyncio.wait([task], timeout=left)
                if task.done():
                    return task.result()
            return None
        finally:
            task.cancel()

    def _warn(self, message: str) -> None:
        if time.monotonic() > self._warned_at + _LONGEST_PAUSE:
            self._warned_at = time.monotonic()
            logging.getLogger(__name__).warning(printable(message))


@lru_cache(maxsize=64)
def server_at(address: str, process: int) -> Server:
    """Return this process's server for an address, since each game makes its agents afresh."""
    return Server(address)


def _refusal(response: Any, said: str) -> _Failure:
    """Classify a response that holds no reply, by its HTTP status."""
    status, pause = response.status_code, 0.0
    cause = f"answered with status {status}: {said}"
    if "insufficient_quota" in said:  # OpenAI gives this the status of a rate limit.
        return _Failure(cause, _ADVICE[402], 0)
    if status < 500 and status not in (408, 409, 429):
        return _Failure(cause, _ADVICE.get(status, "check the agent's options"), 0)
    with suppress(ValueError):
        pause = float(response.headers.get("Retry-After", 0))
    if pause > _LONGEST_ASKED_PAUSE:
        return _Failure(cause, f"it asks you to come back in {pause / 60:,.0f} minutes", 0)
    advice = _ADVICE.get(status, _WAIT)
    return _Failure(cause, advice, _MANY_RETRIES, pause, is_busy=status in (429, 503))


def _root_cause(error: BaseException) -> str:
    """Describe the innermost error, since the outer ones say only that the connection failed."""
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
    inner = inner or error.__cause__ or error.__context__
    if inner and (type(error) is OSError or not isinstance(error, OSError)):
        return _root_cause(inner)
    return f"{type(error).__name__}: {error}"


def _with_key_hidden(fields: dict[str, Any], key: str) -> dict[str, Any]:
    # A short key is a placeholder such as "none", which an answer may hold by chance.
    texts = {name: text for name, text in fields.items() if isinstance(text, str)}
    hidden = {name: text.replace(key, "[key]") for name, text in texts.items()}
    return fields | hidden if len(key) >= _PIECE else fields


def _quoted(text: str, key: str) -> str:
    """Shorten a server's words to a line without the key, which they may hold cut or escaped."""
    text = " ".join(text[: 4 * _QUOTED].split())
    if key:
        text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text)
    pieces = {key[at : at + _PIECE] for at in range(len(key) - _PIECE + 1)}
    # An ordinary word stays, even if a placeholder such as "no-key-required" has it too.
    pieces = {piece for piece in pieces if not (piece.isalpha() and piece.islower())}
    words = re.split(r"""([\s"',]+)""", text)
    text = "".join("[key]" if any(piece in word for piece in pieces) else word for word in words)
    return text[:_QUOTED] or "(nothing)"
