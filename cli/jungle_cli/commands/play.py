"""The command line for playing and replaying."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from jungle_agents import built_in_names
from jungle_cli.errors import plain_errors
from jungle_env import Game, JungleError, write_records
from jungle_env.errors import import_extra, printable, whole_number
from jungle_env.files.disk import check_destination, expecting, read_bytes
from jungle_eval.runner.entrants import labelled
from jungle_play.session.catalog import HUMAN, Catalog
from jungle_play.session.match import Match, Seat
from jungle_play.session.record_file import MAX_FILE_BYTES, TOO_LARGE, RecordFile
from jungle_play.terminal.game import Terminal


@dataclass(frozen=True)
class Play:
    """Play Junglefeest against people and agents, or replay recorded games."""

    seats: Annotated[tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="SEAT")] = ()
    """2 to 4 players in seat order: human, Name=human, or an agent. With none, the page asks."""
    agents: Annotated[tuple[str, ...], tyro.conf.arg(metavar="AGENT...")] = ()
    """More agents to offer: weights, module:factory or bot.py:factory, or label=any of these."""
    layout: Annotated[tuple[str, ...], tyro.conf.arg(metavar="LAYOUT...")] = ()
    """Layouts to offer beside the shipped ones, by name or path. The first is the default."""
    seed: int | None = None
    """Seeds the dice and the agents' random numbers in the game that SEAT starts."""
    replay: Annotated[Path | None, tyro.conf.arg(metavar="FILE")] = None
    """Open this file of records, plain or packed with gzip."""
    port: int = 0
    """The port on 127.0.0.1; 0 takes a free one."""
    no_browser: bool = False
    """Print the page's address, and do not open a browser."""
    terminal: bool = False
    """Play in this terminal, with no browser."""
    save: Annotated[Path | None, tyro.conf.arg(metavar="FILE")] = None
    """With --terminal, save the record here on leaving, even by Ctrl-C. A .gz name means gzip."""

    def run(self) -> None:
        self._check()
        catalog = Catalog(self.layout, self.agents)
        if self.terminal:
            self._play_here(self._match(catalog))
            return
        server = import_extra("jungle_play.web.server", "play")
        start: Match | RecordFile | None = None
        if self.replay:
            if self.replay.is_file() and self.replay.stat().st_size > MAX_FILE_BYTES:
                raise JungleError(f"{self.replay}: {TOO_LARGE}")
            with expecting("a file of game records", self.replay):
                content = read_bytes(self.replay, MAX_FILE_BYTES)
            start = RecordFile(str(self.replay), content)
        elif self.seats or self.seed is not None:
            start = self._match(catalog)
        # Ctrl-C is the ordinary way to stop a server.
        with suppress(KeyboardInterrupt):
            server.serve(catalog, start, self.port, not self.no_browser)

    def _check(self) -> None:
        whole_number("--port", self.port, 0, 65535)
        if self.replay and self.terminal:
            raise JungleError("--replay opens in the browser, so leave out --terminal")
        if self.replay and (self.seats or self.seed is not None):
            raise JungleError("--replay takes no seats or --seed; the record has its own")
        if self.save:
            if not self.terminal:
                raise JungleError("--save needs --terminal; the page has a Save button")
            check_destination(self.save, overwrite=False)
            if not self.save.parent.is_dir():
                raise JungleError(f"{self.save}: there is no folder {self.save.parent}")

    def _match(self, catalog: Catalog) -> Match:
        layout = next(iter(catalog.layouts))
        strongest = built_in_names(Game(layout=catalog.layouts[layout]))[-1]
        seats = [_seat(text, catalog) for text in self.seats or (HUMAN, strongest)]
        return Match(catalog, layout, seats, self.seed)

    def _play_here(self, match: Match) -> None:
        try:
            Terminal(match).run()
        finally:
            if self.save:
                write_records(self.save, [match.record()])
                print(f"Saved to {printable(str(self.save))}")
        if match.stopped:
            raise JungleError(match.stopped)


def main(arguments: Sequence[str] | None = None) -> None:
    command = tyro.cli(Play, args=arguments, config=(tyro.conf.FlagCreatePairsOff,))
    with plain_errors():
        command.run()


def _seat(text: str, catalog: Catalog) -> Seat:
    entrant = labelled(text)
    if entrant.source.strip().lower() == HUMAN:
        return Seat(HUMAN, "" if entrant.source == text else entrant.label)
    return Seat(catalog.add_agent(text))
