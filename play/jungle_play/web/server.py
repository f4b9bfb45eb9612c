"""Serving the page on this machine alone."""

import socket
import threading
import webbrowser

import uvicorn

from jungle_agents.judges.chances import load_judge
from jungle_env import Game, JungleError
from jungle_play.session.catalog import Catalog
from jungle_play.session.match import Match
from jungle_play.session.record_file import RecordFile
from jungle_play.web.api import Api

HOST = "127.0.0.1"


class _Server(uvicorn.Server):
    """A server that cancels long requests when it stops, as Uvicorn would wait for them."""

    def __init__(self, api: Api) -> None:
        super().__init__(uvicorn.Config(api.app, log_level="warning", lifespan="off", ws="none"))
        self._work = api.work

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._work.give_up()
        await super().shutdown(sockets)


def serve(
    catalog: Catalog, start: Match | RecordFile | None, port: int, open_browser: bool
) -> None:
    """Run until Ctrl-C. The page opens on `start`, or else on the choice of a game."""
    api, place = Api(catalog), ""
    if isinstance(start, Match):
        place = f"#game/{api.games.add(start)}"
    elif start is not None:
        place = f"#{'file' if start.needs_list else 'replay'}/{api.files.add(start)}/1"
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise JungleError(f"port {port} cannot be used: {error.strerror}") from None
    with listener:
        # Without this, each answer waits some 40 ms for the browser to acknowledge its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://{HOST}:{listener.getsockname()[1]}/{place}"
        print(f"Playing at {address}\nCtrl-C stops it. Save a game first to keep it.", flush=True)
        threading.Thread(target=_compile_search, daemon=True).start()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        _Server(api).run([listener])


def _compile_search() -> None:
    """Compile the search in advance, so that the first hint on a machine comes sooner."""
    load_judge("mcts", Game()).seat_chances(Game().new_state())
