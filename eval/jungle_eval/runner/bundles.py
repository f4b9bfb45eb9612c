"""An agent's code, its weights and the files that its options name.

They are hashed when a run begins, and the run stops if they change. Only Ray's nodes get copies.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from jungle_agents.loading.specs import CHAT, Spec, parse_spec
from jungle_agents.loading.user_bots import source_files
from jungle_agents.text.transcripts import holds_transcripts
from jungle_env import JungleError
from jungle_env.files.disk import stamp_of, user_path

MAX_FILES = 100_000
MAX_SENT_BYTES = 2**28

# A node keeps its copies until the process ends, so that a bot is imported only once.
_copies: dict[str, tempfile.TemporaryDirectory[str]] = {}


class HashedFiles:
    """Files under `root`, with their hashes. On a Ray node, `sent` has their contents."""

    def __init__(self, root: Path, files: list[Path], may_change: bool = False) -> None:
        self.root, self._inode = root, root.stat().st_ino
        # An empty file is there for the agent to write to.
        self._stamps = {one: stamp_of(one) for one in files if not may_change and _size(one)}
        self.hashes = {file: _hash(file) for file in files}
        self.sent: dict[Path, bytes] | None = None

    def digest(self) -> str:
        """Return the SHA-256 of the lines that `sha256sum` prints for the files, sorted by name."""
        named = sorted((path.relative_to(self.root).as_posix(), path) for path in self.hashes)
        lines = "".join(f"{self.hashes[path]}  {name}\n" for name, path in named)
        return hashlib.sha256(os.fsencode(lines)).hexdigest()

    def contents(self) -> dict[Path, bytes] | None:
        """Read the files for sending. If they are too large, each node must have its own."""
        self.place()
        files = list(filter(Path.is_file, self.hashes))
        if sum(map(_size, files)) > MAX_SENT_BYTES:
            return None
        return {file: file.read_bytes() for file in files}

    def place(self) -> Path:
        """Return `root`, or a folder of copies on a node that does not share it."""
        changed = [
            file
            for file, stamp in self._stamps.items()
            if stamp_of(file) != stamp and not (file.is_file() and _hash(file) == self.hashes[file])
        ]
        if self.sent is None and changed:
            raise JungleError(f"{changed[0]} has changed or is missing since the run began")
        is_shared = self.root.is_dir() and self.root.stat().st_ino == self._inode
        if self.sent is None or (is_shared and not changed):
            return self.root
        if (key := self.digest()) not in _copies:
            folder = tempfile.TemporaryDirectory(prefix="junglefeest-")
            for path, content in self.sent.items():
                copy = folder.name / path.relative_to(self.root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
            _copies[key] = folder
        return Path(_copies[key].name)


class Bundle:
    """An agent's files. Make it before the agent, which may write files of its own."""

    def __init__(self, text: str, out: Path | None) -> None:
        self.spec = spec = replace(parse_spec(text), text=text).pinned()
        self.sha256: str | None = None
        self.option_hashes: dict[str, str] = {}
        self.helper_hashes: dict[str, str] = {}
        self._own: HashedFiles | None = None
        self._network = Bundle(spec.network, out) if spec.network else None
        self._options: dict[str, tuple[Path, HashedFiles]] = {}
        # A served model is often named after its folder, which only the server reads.
        is_chat = (spec.kind, spec.target) == ("built_in", CHAT)
        for name, value in spec.options.items():
            if isinstance(value, str) and value and (name == "extra_body" or not is_chat):
                self._add_option(name, value, out)

    def _add_option(self, name: str, value: str, out: Path | None) -> None:
        for path in _meanings(value, self.spec):
            if name == "transcripts" or holds_transcripts(path):
                continue  # The agent appends to these.
            if os.path.isfile(path):  # noqa: PTH113 (Path.is_file fails on long text)
                files = HashedFiles(path.parent, [path])
                self.option_hashes[name] = files.hashes[path]
            elif os.path.isdir(path) and path.resolve() != out:  # noqa: PTH112
                if len(found := list(islice(_walk(path, out), MAX_FILES + 1))) > MAX_FILES:
                    raise JungleError(f"{path}: an option's folder may hold {MAX_FILES:,} files")
                # A plain word, as in mode=eval, may name a folder by chance.
                files = HashedFiles(path, found, may_change="/" not in value)
                self.option_hashes[name] = files.digest()
            else:
                continue
            self._options[name] = path, files
            return

    def add_own_files(self) -> None:
        """Hash the agent's code or weights, once it has been made and its imports are known."""
        spec = self.spec
        files = source_files(spec) if spec.factory else [spec.path] if spec.path else []
        if not files:
            return
        home = files[0].parent if spec.path else Path(str(spec.folder))
        own = HashedFiles(Path(os.path.commonpath([home, *(one.parent for one in files)])), files)
        self.sha256 = own.hashes[files[0]]
        self.helper_hashes = {os.path.relpath(file, home): own.hashes[file] for file in files[1:]}
        if self._network:
            self._network.add_own_files()
            self.helper_hashes |= self._network.helper_hashes
            if self._network.sha256:
                self.option_hashes["network"] = self._network.sha256
        if spec.kind != "built_in" and files[0].is_relative_to(home):
            self._own = own

    def opened(self) -> Spec:
        """Check the files, and return the agent's name for this machine."""
        spec, options = self.spec, dict(self.spec.options)
        if self._own and spec.path:
            target = self._own.place() / spec.path.relative_to(self._own.root)
            spec = replace(spec, target=str(target))
        elif self._own and spec.folder:
            spec = replace(spec, folder=self._own.place() / spec.folder.relative_to(self._own.root))
        for name, (path, files) in self._options.items():
            place = files.place() / path.relative_to(files.root)
            if files.sent is not None and place not in _meanings(options[name], spec):
                options[name] = str(place)
        if self._network:
            options["network"] = self._network.opened()
        return replace(spec, options=options)


def _meanings(value: str, spec: Spec) -> list[Path]:
    """List the paths that an option may mean: from the working folder, or beside the bot."""
    folders = [Path.cwd(), *([Path(spec.target).parent] if spec.kind == "file" else [])]
    return [folder / user_path(value) for folder in folders]


def _walk(root: Path, skipped: Path | None) -> Iterator[Path]:
    for folder, folders, files in os.walk(root, followlinks=True):
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__pycache__")) and Path(folder, name).resolve() != skipped
        ]
        paths = (Path(folder, name) for name in files if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _size(path: Path) -> int:
    return path.stat().st_size


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
