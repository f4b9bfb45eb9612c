"""An agent's code, its weights and the files that its options name."""

import os
from dataclasses import replace
from pathlib import Path

from jungle_agents.loading.outside import source_files
from jungle_agents.loading.specs import CHAT, Spec, parse_spec
from jungle_agents.text.transcripts import holds_transcripts
from jungle_eval.runner.kept_files import KeptFiles


class Bundle:
    """Make this before the agent, which may write files, and then call `add_own_files`."""

    def __init__(self, text: str, out: Path | None) -> None:
        self.spec = spec = replace(parse_spec(text), folder=Path.cwd(), text=text)
        if spec.path and spec.kind != "built_in":
            target = spec.path.resolve() if spec.kind == "file" else spec.path.absolute()
            self.spec = replace(spec, target=str(target))
        self._own: KeptFiles | None = None
        # A network's code travels as a bot's does, with the modules that it imports.
        self._network = Bundle(spec.network, out) if spec.network else None
        self._options: dict[str, tuple[Path, KeptFiles]] = {}
        self.sha256: str | None = None
        self.option_hashes: dict[str, str] = {}
        self.helper_hashes: dict[str, str] = {}
        folders = [Path.cwd(), *([Path(self.spec.target).parent] if spec.kind == "file" else [])]
        # A served model is often named after its folder, which is for the server to read.
        is_chat = (spec.kind, spec.target) == ("built_in", CHAT)
        for name, value in spec.options.items():
            if isinstance(value, str) and value and (name == "extra_body" or not is_chat):
                self._add_option(name, [one / os.path.expanduser(value) for one in folders], out)  # noqa: PTH111

    def _add_option(self, name: str, candidates: list[Path], out: Path | None) -> None:
        for path in candidates:
            if name == "transcripts" or holds_transcripts(path):
                continue  # The agent adds to these, so they must neither be hashed nor copied.
            # Unlike Path's, these take any text for a name.
            if os.path.isfile(path):  # noqa: PTH113
                kept = KeptFiles(path.parent, [path])
                self.option_hashes[name] = kept.hashes[path]
            elif os.path.isdir(path) and path.resolve() != out:  # noqa: PTH112
                kept = KeptFiles(path, skipped=out)
                self.option_hashes[name] = kept.digest
            else:
                continue
            self._options[name] = path, kept
            return

    def add_own_files(self) -> None:
        """Call this once the agent has been made, when its imports are known."""
        spec = self.spec
        files = source_files(spec) if spec.factory else [spec.path] if spec.path else []
        if not files:
            return
        home = files[0].parent if spec.path else Path(str(spec.folder))
        own = KeptFiles(Path(os.path.commonpath([home, *(file.parent for file in files)])), files)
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
        """The agent, with its own files if they are here and unchanged, or else with copies."""
        spec, options = self.spec, dict(self.spec.options)
        has_moved = self._own is not None and self._own.place() != self._own.root
        for name, (path, kept) in self._options.items():
            place, typed = kept.place(), options[name]
            # A plain word may name a file by chance, so it stays as it is while it can.
            is_word = Path(typed).stem == typed and Path(typed).absolute() == path
            is_beside_bot = spec.folder / typed != path and not typed.startswith("~")
            if place != kept.root or not (is_word or (is_beside_bot and not has_moved)):
                options[name] = str(place / path.relative_to(kept.root))
        if self._network:
            options["network"] = self._network.opened()
        if self._own and spec.path:
            target = self._own.place() / spec.path.relative_to(self._own.root)
            spec = replace(spec, target=str(target))
        elif self._own and spec.folder:
            spec = replace(spec, folder=self._own.place() / spec.folder.relative_to(self._own.root))
        return replace(spec, options=options)
