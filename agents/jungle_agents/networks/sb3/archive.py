"""Reading a `model.zip`: its JSON and its tensors. No pickle in it is opened."""

import io
import json
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from jungle_env import JungleError
from jungle_env.errors import import_extra

MAX_FILE_BYTES = 2**30
MAX_DATA_BYTES = 64 * 2**20
MAX_POLICY_BYTES = 256 * 2**20

_POLICY = "policy.pth"
_ZIP_SIGNATURE = b"PK\x03\x04"


def is_model_file(path: Path) -> bool:
    """Whether the file starts as a zip archive, since `save` adds no `.zip` to `model.v2`."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4) == _ZIP_SIGNATURE
    return False


def read_archive(path: Path) -> tuple[dict[str, Any], bytes]:
    """Return the model's settings, and the content of its `policy.pth`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise JungleError(f"is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        with zipfile.ZipFile(path) as archive:
            policy = _member(archive, _POLICY, MAX_POLICY_BYTES)
            text = _member(archive, "data", MAX_DATA_BYTES)
    except (JungleError, MemoryError):
        raise
    except Exception as error:  # zipfile raises errors of many kinds for a damaged archive.
        raise JungleError(f"is a zip archive that is damaged or cut off ({error!s:.200})") from None
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise damaged("its data is not a JSON object")
    return data, policy


def read_tensors(policy: bytes) -> dict[str, Any] | None:
    """Return the tensors of a `policy.pth` by name, or None if it holds other things too."""
    torch = import_extra("torch", "train")
    try:
        # PyTorch's older formats have had holes in `weights_only`.
        if not policy.startswith(_ZIP_SIGNATURE):
            raise zipfile.BadZipFile
        with zipfile.ZipFile(io.BytesIO(policy)) as inner:
            size = sum(member.file_size for member in inner.infolist())
    except Exception:
        raise damaged(f"its {_POLICY} is not a PyTorch archive") from None
    _check_size(size, _POLICY, MAX_POLICY_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):
            tensors = torch.load(io.BytesIO(policy), map_location="cpu", weights_only=True)
    except MemoryError:
        raise
    except Exception:  # PyTorch's own message would advise unpickling it.
        raise damaged(f"its {_POLICY} cannot be read as tensors alone") from None
    if not isinstance(tensors, dict) or not all(
        isinstance(name, str) and torch.is_tensor(tensor) for name, tensor in tensors.items()
    ):
        return None
    # A view can be far larger than what is stored for it.
    size = sum(tensor.numel() * tensor.element_size() for tensor in tensors.values())
    _check_size(size, _POLICY, MAX_POLICY_BYTES)
    return tensors


def damaged(reason: str) -> JungleError:
    """Make the error for a model that its own library could not load either."""
    return JungleError(f"is a Stable-Baselines3 model that is damaged: {reason}")


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if name not in archive.namelist():
        raise JungleError(
            f"is damaged or cut off, or is not a Stable-Baselines3 model: it has no {name}"
        )
    member = archive.getinfo(name)
    # With the other methods, zipfile unpacks without limit whatever size is declared.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise JungleError("is packed by an unusual method; zip it again with Deflate")
    _check_size(member.file_size, name, limit)
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_size(size: int, name: str, limit: int) -> None:
    if size > limit:
        raise JungleError(f"its {name} unpacks to more than the limit of {limit:,} bytes")
