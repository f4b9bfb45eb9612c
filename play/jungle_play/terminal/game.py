"""The same game with no browser: numbered choices on standard input."""

from collections.abc import Iterable
from textwrap import fill

from jungle_env import JungleError, write_records
from jungle_env.errors import printable
from jungle_env.files.disk import user_path
from jungle_env.internal import snapshot_of
from jungle_env.words.ending import last_round, score_parts, what_ended
from jungle_env.words.names import counted, symbol_in_words
from jungle_env.words.rules import category_title, rules
from jungle_env.words.sheet import WIDTH, legend_lines, sheet_lines
from jungle_play.session.choices import Choice, choices_in, unusable_colors
from jungle_play.session.match import Match

HELP = "Type a choice's number, or: hint, undo, rules, sheets, save FILE, quit"


class Terminal:
    def __init__(self, match: Match) -> None:
        self._match, self._history = match, match.history
        self._printed_steps = 0
        self._shown_sheet: object = None

    def run(self) -> None:
        """Play until the player quits or the input ends, or to the end if nobody can undo."""
        self._match.begin()
        print(*legend_lines(self._history.state.game.layout), sep="\n")
        self._show()
        while self._match.is_waiting or self._match.can_undo:
            try:
                word, _, rest = input("> ").strip().partition(" ")
            except EOFError:
                print()
                return
            if word.lower() in ("q", "quit") or not (word or self._match.is_waiting):
                return
            try:
                self._run_command(word.lower(), rest.strip())
            except (JungleError, OSError) as error:
                print(f"error: {printable(str(error))}")

    def _run_command(self, word: str, rest: str) -> None:
        match = self._match
        choices = choices_in(self._history.state) if match.is_waiting else []
        actions = {str(number): choice.action for number, choice in enumerate(choices, start=1)}
        if not word and len(choices) == 1:
            word = "1"
        if word in actions or word in actions.values():
            match.play(actions.get(word, word))
            self._show()
        elif word in ("u", "undo"):
            match.undo()
            self._printed_steps, self._shown_sheet = len(self._history.steps), None
            self._show()
        elif word in ("h", "hint"):
            chances, adviser = match.hint(match.open_position())
            print(f"{'Rough win' if adviser.warning else 'Win'} chances by {adviser.name}:")
            _print_choices(choices, chances)
            for line in adviser.warning.splitlines():
                print(printable(line))
        elif word == "rules":
            for title, paragraphs in rules(self._history.state.game.layout).items():
                print(f"\n{title}", *(fill(text, WIDTH) for text in paragraphs), sep="\n")
        elif word == "sheets":
            self._show_sheets(*range(len(match.seats)))
        elif word == "save":
            if not rest:
                raise JungleError("name a file, as in: save game.jsonl")
            write_records(user_path(rest.strip("'\"")), [match.record()])
            print(f"Saved to {printable(rest)}")
        else:
            print(HELP)

    def _show(self) -> None:
        match, history = self._match, self._history
        for turn in history.turns(self._printed_steps, len(history.steps)):
            for text, faces, wins in turn.sentences:
                rolled = f": {_in_words(faces)}" if faces else ""
                won = f" and wins {wins}" if wins else ""
                print(f"- {history.names[turn.seat]} {text}{rolled}{won}")
        self._printed_steps = len(history.steps)
        if match.is_waiting:
            self._show_decision()
            return
        self._show_sheets(*range(len(match.seats)))
        if history.state.is_terminal:
            self._show_ending()
        print(f"\n{match.stopped or 'Game over: ' + history.status()}")
        if match.can_undo:
            print("Press Enter to leave, or type: undo, save FILE")

    def _show_ending(self) -> None:
        snapshot, names = snapshot_of(self._history.state), self._history.names
        print(f"\n{what_ended(snapshot, names)}")
        for seat, name in enumerate(names):
            parts = [
                f"{part.category.lower()} {part.stars}" for part in score_parts(snapshot, seat)
            ]
            print(f"  {name}: {' + '.join(parts)} = {snapshot.stars[seat]}")

    def _show_decision(self) -> None:
        state, names = self._history.state, self._history.names
        sheet = state.round, state.turn_player, state.sheet(state.turn_player)
        if sheet != self._shown_sheet:
            self._show_sheets(state.turn_player)
            self._shown_sheet = sheet
        score = ", ".join(f"{name} {stars}" for name, stars in zip(names, state.stars, strict=True))
        print(f"\nRound {state.round}. Stars: {score}")
        if warning := last_round(snapshot_of(state), names):
            print(warning)
        unspent = [face for die, face in enumerate(state.table) if die not in state.spent]
        hand = [token.symbol for token in state.hand]
        for label, faces in (("Table", unspent), ("Hand", hand), ("Roll", state.fountain_roll)):
            if any(faces):
                print(f"{label}: {_in_words(faces)}")
        print(f"{self._history.status()}:")
        _print_choices(choices_in(state), {})
        for color, reason in unusable_colors(state).items():
            print(f"   -  {category_title(color)}. {reason}")
        if not self._match.can_undo:
            print(HELP)

    def _show_sheets(self, *seats: int) -> None:
        state = self._history.state
        for seat in seats:
            print(f"\n{self._history.names[seat]}: {counted(state.stars[seat], 'star')}")
            print(*sheet_lines(snapshot_of(state), seat), sep="\n")


def _print_choices(choices: list[Choice], chances: dict[str, float]) -> None:
    for number, choice in enumerate(choices, start=1):
        chance = f"{chances[choice.action]:6.1%}  " if chances else ""
        wins = f", wins {choice.wins}" if choice.wins else ""
        # The sheet calls a cell by its action's name, which counts from 0.
        name = f" [{choice.action}]" if choice.cells else ""
        print(f"  {number:>2}  {chance}{choice.label}{name}{wins}")


def _in_words(faces: Iterable[str | None]) -> str:
    return ", ".join(symbol_in_words(face) for face in faces if face)
