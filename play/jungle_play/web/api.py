"""The page's requests, and what each does to the games and files that are kept."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from jungle_env import JungleError
from jungle_env.files import json_text
from jungle_play.session.catalog import Catalog
from jungle_play.session.match import Match, Seat
from jungle_play.session.record_file import MAX_FILE_BYTES, TOO_LARGE, RecordFile
from jungle_play.session.replay import Replay
from jungle_play.web import review_views, views
from jungle_play.web.cache import LruCache, NotCachedError
from jungle_play.web.guard import Guard
from jungle_play.web.views import View
from jungle_play.web.waiting import Work

MAX_GAMES = 32
MAX_FILES = 8
MAX_REQUEST_BYTES = 2**13

_PAGE = Path(__file__).with_name("page")
# Not left to the system, whose table may be wrong: browsers then refuse to run the scripts.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

Shape = TypeVar("Shape")
Handler = Callable[[Request, bytes], View | Response]


class StaleError(JungleError):
    """The game has changed since the page last saw it."""


class TooLargeError(JungleError):
    """The body of a request is over its limit."""


_STATUSES: dict[type, int] = {NotCachedError: 404, StaleError: 409, TooLargeError: 413}


@dataclass(frozen=True)
class _Setup:
    layout: str
    seats: list[Seat]
    seed: int | None = None


@dataclass(frozen=True)
class _Seen:
    version: int


@dataclass(frozen=True)
class _Move(_Seen):
    action: str


class Api:
    """The web application, `app`. Only requests about the same game wait for each other."""

    def __init__(self, catalog: Catalog) -> None:
        self.games = LruCache[Match]("game", MAX_GAMES)
        self.files = LruCache[RecordFile]("file", MAX_FILES)
        self._catalog, self.work = catalog, Work()
        # The judge is part of the key, so that one which is made meanwhile reviews the game anew.
        self._replay_of = lru_cache(maxsize=4)(lambda record, judge: Replay(record, catalog))
        replay = "files/{key}/{number:int}"
        routes = [
            self._route("GET", "offer", self._show_catalog),
            self._route("POST", "games", self._start),
            self._route("GET", "games/{key}", self._show_game),
            self._route("POST", "games/{key}/move", self._move),
            self._route("POST", "games/{key}/undo", self._undo),
            self._route("POST", "games/{key}/hint", self._hint),
            self._route("GET", "games/{key}/record", self._save),
            self._route("POST", "files", self._open, MAX_FILE_BYTES, f"the file {TOO_LARGE}"),
            self._route("GET", "files/{key}/from/{number:int}", self._list_games),
            self._route("GET", replay + "/graph", self._of_replay(review_views.graph_view)),
            self._route("GET", replay + "/review", self._of_replay(review_views.review_view)),
            self._route("GET", replay + "/reasons/{round:int}", self._show_reasons),
            self._route("GET", replay + "/totals", self._of_replay(review_views.totals_view)),
            self._route("GET", replay + "/{frame:int}", self._show_frame),
            self._route("GET", "waiting/{path:path}", self._show_wait),
            *(_static(file) for file in _PAGE.iterdir() if file.suffix in _MEDIA_TYPES),
        ]
        self.app = Starlette(routes=routes, middleware=[Middleware(Guard)])

    def _show_catalog(self, request: Request, body: bytes) -> View:
        games = [{"key": k} | views.match_summary(match) for k, match in self.games.newest_first()]
        return views.catalog_view(self._catalog) | {"games": games}

    def _start(self, request: Request, body: bytes) -> View:
        setup = _parse(body, _Setup)
        return {"key": self.games.add(Match(self._catalog, setup.layout, setup.seats, setup.seed))}

    def _show_game(self, request: Request, body: bytes) -> View:
        with self._match(request) as match:
            return views.match_view(match)

    def _move(self, request: Request, body: bytes) -> View:
        move = _parse(body, _Move)
        with self._match(request, move) as match:
            match.play(move.action)
            return views.match_view(match)

    def _undo(self, request: Request, body: bytes) -> View:
        with self._match(request, _parse(body, _Seen)) as match:
            match.undo()
            return views.match_view(match)

    def _hint(self, request: Request, body: bytes) -> View:
        with self._match(request, _parse(body, _Seen)) as match:
            state = match.open_position()
        # Outside the lock, so that the game goes on while a first hint solves the layout.
        chances, adviser = match.hint(state)
        return {"judge": adviser.name, "warning": adviser.warning, "chances": chances}

    def _save(self, request: Request, body: bytes) -> Response:
        with self._match(request) as match:
            line = match.record().to_json() + "\n"
        name = f"junglefeest-{request.path_params['key'][:6]}.jsonl"
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(line, headers=headers, media_type="application/jsonl")

    def _open(self, request: Request, body: bytes) -> View:
        file = RecordFile(request.query_params.get("name", "records"), body)
        return {"key": self.files.add(file), "needs_list": file.needs_list}

    def _list_games(self, request: Request, body: bytes) -> View:
        agent, outcome = (request.query_params.get(name, "") for name in ("agent", "outcome"))
        first = request.path_params["number"]
        return review_views.file_view(self._file(request), first, agent, outcome)

    def _of_replay(self, view: Callable[[Replay], View]) -> Handler:
        return lambda request, _: view(self._replay(request))

    def _show_reasons(self, request: Request, body: bytes) -> View:
        return review_views.reasons_view(self._replay(request), request.path_params["round"])

    def _show_frame(self, request: Request, body: bytes) -> View:
        replay = self._replay(request)
        view = views.frame_view(replay, request.path_params["frame"])
        judge = {"judge": replay.adviser.name, "warning": replay.adviser.warning}
        file = self._file(request)
        source = {"name": file.name, "count": len(file), "needs_list": file.needs_list}
        return view | judge | {"file": source}

    def _show_wait(self, request: Request, body: bytes) -> View:
        return self.work.view(request.path_params["path"])

    @contextmanager
    def _match(self, request: Request, seen: _Seen | None = None) -> Iterator[Match]:
        """Lock the request's game, and begin it on first use so that creating one is quick."""
        match = self.games.get(request.path_params["key"])
        with match.lock:
            match.begin()
            if seen and seen.version != match.version:
                raise StaleError(
                    "the game has moved on, perhaps in another tab; nothing was changed"
                )
            yield match

    def _file(self, request: Request) -> RecordFile:
        return self.files.get(request.path_params["key"])

    def _replay(self, request: Request) -> Replay:
        record = self._file(request).record(request.path_params["number"])
        return self._replay_of(record, self._catalog.judge(record.game))

    def _route(
        self,
        method: str,
        path: str,
        handler: Handler,
        limit: int = MAX_REQUEST_BYTES,
        too_large: str = f"the request is over the limit of {MAX_REQUEST_BYTES:,} bytes",
    ) -> Route:
        def handle(request: Request, body: bytes) -> View | Response:
            with self.work.on(request.url.path.removeprefix("/api/")):
                return handler(request, body)

        async def endpoint(request: Request) -> Response:
            try:
                body = await _read_body(request, limit, too_large)
                answer = await run_in_threadpool(handle, request, body)
            except CancelledError:
                return JSONResponse({"error": "jungle play was stopped"}, 503)
            except JungleError as error:
                # A message may quote half a surrogate pair, which UTF-8 cannot carry.
                message = str(error).encode(errors="replace").decode()
                return JSONResponse({"error": message}, _STATUSES.get(type(error), 400))
            return answer if isinstance(answer, Response) else JSONResponse(answer)

        return Route(f"/api/{path}", endpoint, methods=[method])


def _static(file: Path) -> Route:
    async def endpoint(request: Request) -> Response:
        return FileResponse(file, media_type=_MEDIA_TYPES[file.suffix])

    return Route("/" + file.name.removesuffix("index.html"), endpoint)


async def _read_body(request: Request, limit: int, too_large: str) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(too_large)
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise TooLargeError(too_large)
    except ClientDisconnect:
        raise JungleError("the request broke off") from None
    return bytes(body)


def _parse(body: bytes, shape: type[Shape]) -> Shape:
    document = json_text.parse_object(body, "request", MAX_REQUEST_BYTES)
    return json_text.convert(document, shape, "request")
