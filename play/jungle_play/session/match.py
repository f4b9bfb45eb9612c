"""One game among people and agents, which can be taken back and saved."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from jungle_agents import win_chances
from jungle_env import AgentError, JungleError, Record, State
from jungle_env.errors import printable
from jungle_env.kernels.dice import stream_key
from jungle_env.layout import MAX_PLAYERS
from jungle_env.stepping.agents import SeatedAgent
from jungle_env.stepping.one_game import GameStepper
from jungle_env.stepping.settings import MAX_ROUNDS, Settings, checked_seed
from jungle_play.session.catalog import HUMAN, Adviser, Catalog
from jungle_play.session.history import History, Turn

MAX_NAME = 40

# A person confirms even a forced choice here, or the dice would go by unseen.
_ALWAYS_ASKED = ("color", "fountain")


@dataclass(frozen=True)
class Seat:
    """A seat at the table. `player` is `human` or the label of an agent in the catalog."""

    player: str
    name: str = ""


class Match:
    """A game that plays on to a person's decision or its end, unless `stopped` says why not."""

    def __init__(
        self, catalog: Catalog, layout: str, seats: Sequence[Seat], seed: int | None
    ) -> None:
        if not 2 <= len(seats) <= MAX_PLAYERS:
            raise JungleError(f"a game has 2 to {MAX_PLAYERS} seats, not {len(seats)}")
        game = catalog.game(layout, len(seats))
        self.layout, self.seats, self.seed = layout, tuple(seats), checked_seed(seed)
        self._catalog = catalog
        self.history = History(game, _names(seats))
        self.people = [number for number, seat in enumerate(seats) if seat.player == HUMAN]
        self.stopped: str | None = None
        self.version = 0
        self.lock = threading.Lock()  # for callers on several threads
        self.started = datetime.now().astimezone()
        self._sources = {
            number: catalog.source(seat.player, game)
            for number, seat in enumerate(seats)
            if seat.player != HUMAN
        }
        self._agents: dict[int, SeatedAgent] = {}
        self._stepper = GameStepper(
            game, Settings(), lambda _, step: self.history.add(step), self._must_ask
        )
        self._chosen_steps: list[int] = []

    def begin(self) -> None:
        """Seat the agents, which may mean solving the game, and play up to the first person."""
        if self.version:
            return
        game = self.history.state.game
        try:
            self._agents = {
                seat: SeatedAgent(source, game, self._agent_seed(seat), self.seats[seat].player)
                for seat, source in self._sources.items()
            }
        except JungleError as error:
            self.stopped = printable(str(error))
        self._take_up()

    @property
    def is_waiting(self) -> bool:
        return not self.history.state.is_terminal and self.stopped is None

    @property
    def can_undo(self) -> bool:
        return bool(self._chosen_steps)

    @property
    def first_new_step(self) -> int:
        """The first step to show as new, which starts the last turn of the person to move."""
        state, positions = self.history.state, self.history.positions
        for step in reversed(self._chosen_steps):
            then = positions[step]
            is_earlier_turn = then.turn_player == state.turn_player and then.round < state.round
            if is_earlier_turn or not self.is_waiting:
                return self.history.start_of_turn(step)
        return 0 if self.people else self.history.start_of_turn(len(positions) - 1)

    @property
    def empty_turns(self) -> list[Turn]:
        """The turns that people ended without a cross, from that of the last choice on."""
        steps = max(self._chosen_steps, default=0), len(self.history.steps)
        turns = self.history.turns(*map(self.history.start_of_turn, steps))
        return [turn for turn in turns if turn.seat in self.people and not turn.has_crosses]

    def open_position(self) -> State:
        """Return the position in which a person has to decide, or else raise."""
        if not self.is_waiting:
            raise JungleError(self.stopped or "the game is over")
        return self.history.state

    def play(self, action: str) -> None:
        """Play a person's move, given by name. An illegal one raises and changes nothing."""
        step = len(self.history.steps)
        self._stepper.step(self.open_position().game.action_id(action))
        self._chosen_steps.append(step)
        self._let_agents_play()

    def undo(self) -> None:
        """Go back to the last decision that a person made."""
        if not self.can_undo:
            raise JungleError("there is no move to take back")
        self.history.cut(self._chosen_steps.pop())
        self.stopped = None
        self._take_up()

    def hint(self, state: State) -> tuple[dict[str, float], Adviser]:
        """Return the mover's win probability after each legal action, by name, and the judge."""
        adviser, names = self._catalog.judge(state.game), state.game.action_names
        chances = win_chances(state, adviser.source)
        return {names[action]: chance for action, chance in chances.items()}, adviser

    def record(self) -> Record:
        return Record(self.history.state.game, self.history.steps, self.history.names)

    def _agent_seed(self, seat: int) -> int:
        return stream_key(self.seed, f"seat {seat}") % 2**32

    def _replay_to_agents(self) -> None:
        """Show each agent the game so far anew, so that it forgets what was taken back."""
        try:
            for seat, agent in self._agents.items():
                if not hasattr(agent.agent, "reset"):
                    continue
                agent.reset(self._agent_seed(seat), self.history.state)
                for position in self.history.positions[:-1]:
                    if position.current_player == seat and len(position.legal_actions()) > 1:
                        agent.act(position)
        except AgentError as error:
            self.stopped = printable(str(error))

    def _take_up(self) -> None:
        """Go on from the end of the history."""
        self._replay_to_agents()
        # Each face follows from this key and its place in the game, so undoing rolls nothing anew.
        self._stepper.start_with(stream_key(self.seed, "match"), self.history.state)
        self._let_agents_play()

    def _let_agents_play(self) -> None:
        self.version += 1
        try:
            if self.stopped is None:
                self._stepper.let_agents_play(self._agents)
        except JungleError as error:
            self.stopped = printable(str(error))
        if self._stepper.truncated:
            self.stopped = f"the game is cut short after round {MAX_ROUNDS}"

    def _must_ask(self, state: State) -> bool:
        return state.turn_player in self.people and state.phase in _ALWAYS_ASKED


def _names(seats: Sequence[Seat]) -> list[str]:
    for seat in seats:
        if len(seat.name) > MAX_NAME:
            raise JungleError(f"a name has at most {MAX_NAME} characters, not {len(seat.name)}")
    return [
        seat.name.strip() or (f"Player {number}" if seat.player == HUMAN else seat.player)
        for number, seat in enumerate(seats, start=1)
    ]
