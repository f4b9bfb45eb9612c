"""The format of a saved state."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from jungle_env import positions
from jungle_env.errors import JungleError
from jungle_env.state import State
from jungle_env.support import json_text
from jungle_env.version import ENV_VERSION

if TYPE_CHECKING:
    from jungle_env.game import Game

FORMAT = 1
MAX_BYTES = 64 * 1024
_SOURCE = "saved state"


def write(state: State) -> str:
    layout = state.game.layout
    header = {
        "format": FORMAT,
        "env": ENV_VERSION,
        "layout": layout.name,
        "fingerprint": layout.fingerprint,
    }
    return json.dumps(header | asdict(positions.describe(state)))


def read(game: "Game", text: str | bytes) -> State:
    document = json_text.parse_object(text, _SOURCE, MAX_BYTES)
    json_text.check_format(document, _SOURCE, FORMAT)
    del document["format"]
    version, name, fingerprint = (document.pop(k, None) for k in ("env", "layout", "fingerprint"))
    if str(version).strip().lower() != ENV_VERSION:
        raise JungleError(f"{_SOURCE}: env: is {version!r:.80}, but this is {ENV_VERSION!r}")
    if str(fingerprint).strip().lower() != game.layout.fingerprint:
        raise JungleError(
            f"{_SOURCE}: belongs to layout {name!r:.80} (fingerprint {fingerprint!r:.80}), "
            f"not to {game.layout.name!r} ({game.layout.fingerprint!r})"
        )
    position = json_text.convert(document, positions.Position, _SOURCE)
    try:
        return positions.restore(game, position)
    except JungleError as error:
        raise JungleError(f"{_SOURCE}: {error}") from None
