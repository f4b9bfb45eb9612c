"""Pickling a job for a worker, which checks that it has the same code before it plays."""

import hashlib
import io
import pickle
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from jungle_env import JungleError
from jungle_eval.runner.bundles import HashedFiles
from jungle_eval.runner.jobs import Work


@dataclass(frozen=True)
class PackedJob:
    """A job on its way to another process. It is never stored.

    A cluster is sent all of it, so it holds no environment variables. `sources` has the hashes of
    the user's modules that `job` only names, which a worker imports from its own disk.
    """

    version: str
    import_path: list[str]
    job: bytes
    sources: dict[str, str | None]

    def play(self, chunk: Any) -> Any:
        """Play a chunk. An error is returned, not raised, so that it is not taken for a crash."""
        if (here := version("junglefeest")) != self.version:
            return JungleError(f"a worker has junglefeest {here}, and needs {self.version}")
        sys.path += [
            entry for entry in self.import_path if entry not in sys.path and Path(entry).exists()
        ]
        try:
            # Unpacked for each chunk, so that no agent object remembers the worker's earlier ones.
            job = pickle.loads(self.job)
        except Exception as error:
            return _unsendable_error(error)
        for name, digest in self.sources.items():
            if digest and name in sys.modules and _first_source_hash(name) not in (digest, None):
                return JungleError(f"a worker has another version of {sys.modules[name].__file__}")
        try:
            return job.play(chunk)
        except (JungleError, OSError) as error:
            return error


def pack(work: Work, with_files: bool = False) -> PackedJob:
    """Pickle the job for a worker. Another machine also needs the agents' files."""
    try:
        path = [str(Path(entry).absolute()) for entry in sys.path]
        packer = _Packer(job := io.BytesIO(), with_files)
        packer.dump(work)
        sources = {name: _source_hash(name) for name in packer.modules}
        return PackedJob(version("junglefeest"), path, job.getvalue(), sources)
    except JungleError:
        raise
    except Exception as error:
        raise _unsendable_error(error) from error


class _Packer(cloudpickle.Pickler):
    """A pickler that notes which modules the classes and functions come from."""

    def __init__(self, file: io.BytesIO, with_files: bool) -> None:
        super().__init__(file)
        self._with_files = with_files
        self.modules: set[str] = set()

    def reducer_override(self, thing: Any) -> Any:
        if self._with_files and isinstance(thing, HashedFiles):
            return object.__new__, (HashedFiles,), vars(thing) | {"sent": thing.contents()}
        if isinstance(thing, type | FunctionType):
            self.modules.add(thing.__module__)
        return super().reducer_override(thing)


def _source_hash(name: str) -> str | None:
    """Hash a user's module. Return None for a library, or for the script, which is sent whole."""
    module = sys.modules.get(name)
    top = str(getattr(module, "__name__", "")).partition(".")[0]
    file = Path(getattr(module, "__file__", None) or "")
    if top in sys.stdlib_module_names or top.startswith(("jungle_", "__main__")):
        return None
    if "site-packages" in file.parts or file.suffix != ".py" or not file.is_file():
        return None
    return hashlib.sha256(file.read_bytes()).hexdigest()


# A worker keeps the code that it has imported, whatever becomes of the file.
_first_source_hash = cache(_source_hash)


def _unsendable_error(error: Exception) -> JungleError:
    return JungleError(
        f"an agent cannot be sent to a worker ({type(error).__name__}: {error}); "
        "name it as a weights file, module:factory or path/bot.py:factory"
    )
