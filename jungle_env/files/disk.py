"""Reading text as people save it, and writing files whole or not at all."""

import glob
import io
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from json import detect_encoding
from pathlib import Path

from jungle_env.errors import JungleError
from jungle_env.files.locks import file_lock

PathLike = str | os.PathLike[str]
Stamp = tuple[int, int, int, int]

ADVICE = "choose another name"
GIVE_OVERWRITE = "give --overwrite to replace it"
# The names of `replacing`'s scratch files and of their locks, as a glob. A kill leaves them behind.
_SCRATCH_ENDING = f".{'[0-9a-f]' * 8}.partial*"
SCRATCH_FILES = f".*{_SCRATCH_ENDING}"
_LOCK_ENDING = "-lock"
# Only `clear_leftovers` can hold the lock of a new scratch file, and not for long.
_LOCK_SECONDS = 60


class NameTakenError(JungleError, FileExistsError):
    """Writing would replace a folder, or a file that must be kept."""


@contextmanager
def expecting(what: str, source: PathLike) -> Iterator[None]:
    """If reading fails in the block, say what `source` should have been, as in "a layout"."""
    try:
        yield
    except JungleError as error:
        found = str(error).removeprefix(f"{source}: ")
        raise JungleError(f"{source}: {found} (expected {what})") from None


def user_path(path: PathLike) -> Path:
    """Expand a leading `~` as a shell does, which leaves the name of an unknown user as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def decode_text(data: bytes, source: str) -> str:
    """Decode UTF-8 or UTF-16 into text with plain line ends and no byte-order mark."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise JungleError(f"{source}: line {line} is neither UTF-8 nor UTF-16 text") from None


def read_bytes(path: PathLike, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise JungleError(f"{path}: cannot be read: {reason}") from None
    if len(data) > limit:
        raise JungleError(f"{path}: is larger than the limit of {limit:,} bytes")
    return data


def stamp_of(path: PathLike) -> Stamp | None:
    """Return a value that changes whenever the file does, or None if there is no such file."""
    try:
        found = os.stat(path)  # noqa: PTH116 (making a Path would take longer than the call)
    except (OSError, ValueError):
        return None
    stamp = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return stamp if stat.S_ISREG(found.st_mode) else None


def read_text(path: PathLike, limit: int) -> str:
    """Read the text of a file of at most `limit` bytes."""
    return decode_text(read_bytes(path, limit), str(path))


def check_destination(path: PathLike, overwrite: bool, advice: str = ADVICE) -> None:
    """Refuse a name that `replacing` would refuse, before any long work is done for it."""
    if Path(path).is_dir():
        raise NameTakenError(f"{path}: exists already, and is a folder; give the name of a file")
    if not overwrite and os.path.lexists(path):
        raise NameTakenError(f"{path}: exists already; {advice}")


@contextmanager
def replacing(path: PathLike, overwrite: bool = True, advice: str = ADVICE) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block ends without error.

    Without `overwrite`, a file at `path` is kept, even one that appears while the block runs,
    and `NameTakenError` is raised with the `advice`.
    """
    check_destination(path, overwrite, advice)
    target = Path(path)
    try:
        with _scratch_for(target) as scratch, ExitStack() as undo:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            if not overwrite:
                # Only one writer can create the name. A hard link would fail on FAT drives.
                target.touch(exist_ok=False)
                undo.callback(target.unlink)
            scratch.replace(target)
            undo.pop_all()
    except OSError as error:
        check_destination(path, overwrite, advice)
        # The user knows the target, not our scratch file.
        raise OSError(error.errno, error.strerror or str(error), str(target)) from error


@contextmanager
def _scratch_for(target: Path) -> Iterator[Path]:
    """Yield a new name beside the target, whose lock shows that its writer is alive."""
    # Shortened, because the target's name may be as long as the system allows.
    stem = f".{target.stem[:32]}"
    target.parent.stat()  # Or the lock would make a folder that is missing.
    clear_leftovers(target.parent, glob.escape(stem) + _SCRATCH_ENDING)
    scratch = target.with_name(f"{stem}.{secrets.token_hex(4)}.partial{target.suffix[:16]}")
    with file_lock(Path(f"{scratch}{_LOCK_ENDING}"), _LOCK_SECONDS):
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)


def clear_leftovers(folder: Path, pattern: str = SCRATCH_FILES) -> None:
    """Remove the scratch files of writers that were killed, and leave those of living ones."""
    for name in {path.name.removesuffix(_LOCK_ENDING) for path in folder.glob(pattern)}:
        # A leftover is no reason to stop.
        with suppress(OSError), file_lock(folder / f"{name}{_LOCK_ENDING}") as has_locks:
            if has_locks:
                (folder / name).unlink()


def write_atomically(
    path: PathLike, content: str | bytes, overwrite: bool = True, advice: str = ADVICE
) -> None:
    """Write bytes, or text as UTF-8, through `replacing`."""
    if isinstance(content, str):
        # A file name that is not UTF-8 reaches Python with halves of surrogate pairs in it.
        content = content.encode(errors="backslashreplace")
    with replacing(path, overwrite, advice) as scratch:
        scratch.write_bytes(content)
