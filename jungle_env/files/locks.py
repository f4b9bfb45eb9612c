"""Locks that the system drops when their process dies, so that a kill blocks nobody."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# Some network file systems have no locks.
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)


@contextmanager
def file_lock(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Hold the lock file `path`, and yield whether its file system has locks.

    Raises `TimeoutError` if another holds it for longer than `seconds`.
    """
    import filelock  # Late, as it would slow down every start.

    path, has_locks = path.absolute(), True
    with ExitStack() as holding:
        try:
            holding.enter_context(filelock.FileLock(path, timeout=seconds))
        except TimeoutError:
            raise
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise OSError(error.errno, error.strerror, str(path)) from error
            has_locks = False
        try:
            yield has_locks
        finally:
            # Removed while it is held, so that nobody is left holding a removed file.
            # Windows refuses that, and there filelock removes it on release.
            with suppress(OSError):
                path.unlink()
