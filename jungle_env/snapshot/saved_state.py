"""The JSON format of a saved state."""

import json
from dataclasses import fields

from jungle_env.errors import JungleError
from jungle_env.files import json_text
from jungle_env.files.disk import expecting
from jungle_env.kernels.schema import Array
from jungle_env.snapshot.data import Position, Snapshot
from jungle_env.snapshot.packing import pack_step
from jungle_env.tables import Tables
from jungle_env.version import ENV_VERSION

FORMAT = 1
MAX_BYTES = 64 * 1024
_SOURCE = "saved state"


def write(snapshot: Snapshot) -> str:
    header = {
        "format": FORMAT,
        "env": ENV_VERSION,
        "layout": snapshot.layout.name,
        "fingerprint": snapshot.layout.fingerprint,
    }
    position = {field.name: getattr(snapshot, field.name) for field in fields(Position)}
    return json.dumps(header | position)


def layout_name(text: str | bytes) -> str:
    """Return the name of a saved state's layout, or "" for text that `read` will refuse."""
    try:
        return str(json_text.parse_object(text, _SOURCE, MAX_BYTES).get("layout"))
    except JungleError:
        return ""


def read(tables: Tables, players: int, text: str | bytes) -> Array:
    """Read a saved state into an array of one struct."""
    with expecting("what State.to_json writes", _SOURCE):
        document = json_text.parse_versioned(text, _SOURCE, MAX_BYTES, FORMAT)
        header = [document.pop(key, None) for key in ("env", "layout", "fingerprint")]
        position = json_text.convert(document, Position, _SOURCE)
    version, name, fingerprint = header
    if str(version).strip().lower() != ENV_VERSION:
        raise JungleError(f"{_SOURCE}: env: is {version!r:.80}, but this is {ENV_VERSION!r}")
    if str(fingerprint).strip().lower() != tables.layout.fingerprint:
        raise JungleError(
            f"{_SOURCE}: belongs to layout {name!r:.80} (fingerprint {fingerprint!r:.80}), "
            f"not to {tables.layout.name!r} ({tables.layout.fingerprint!r})"
        )
    try:
        return pack_step(tables, players, position)
    except JungleError as error:
        raise JungleError(f"{_SOURCE}: {error}") from None
