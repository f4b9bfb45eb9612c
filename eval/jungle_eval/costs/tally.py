"""The statistics of judged decisions: integer sums of their regret, and the costliest few."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.judges.accuracy import accuracy_of
from jungle_env import Game, State
from jungle_env.internal import shuffled_game, tables_of
from jungle_env.kernels.schema import NONE, STATE, Array
from jungle_env.stepping.layout_rows import LayoutRows
from jungle_env.tables import PHASES
from jungle_env.words.names import DECISIONS
from jungle_eval.costs.decisions import judge_actions
from jungle_eval.mistake_report import FORFEIT
from jungle_eval.runner.scores import UNIT
from jungle_eval.stats.intervals import ratio_interval, score_interval
from jungle_eval.stats.sums import power_sums

STAGES = ("early", "middle", "late")
MOST_NAMES = 64
# The columns of decisions.csv.
COLUMNS = (
    *("game", "block", "layout_seed", "seat", "round", "phase", "stage", "played", "better"),
    *("played_chance", "better_chance", "cost", "is_mistake", "counted"),
)

Interval = tuple[float, float | None, float | None]

# A whole win, in the units that are summed.
_WIN = 2**32
# Actions that lead to the same end can differ by rounding alone.
_LEAST_COST = 1e-6
# Blocks share this many sums, which bounds the memory. Merged blocks are still independent.
_GROUPS = 2**16
# A record's block is a hash. Below this, a spreadsheet keeps all its digits.
_BLOCK_IDS = 2**48
_BATCH_DECISIONS = 4096
_CELLS_IN = np.unpackbits(np.arange(2**16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16).sum(1)


class Costly(NamedTuple):
    """One costly decision. `gain` is minus its regret, so that the worst sorts first."""

    gain: float
    game: int
    struct: bytes
    played: int
    better: int
    played_chance: float
    better_chance: float
    agents: tuple[str, ...]
    layout_seed: int | None

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that is equal for the same move in the same position."""
        return self.layout_seed, self.struct, self.played

    def state(self, game: Game) -> State:
        return State(game_on(game, self.layout_seed), np.frombuffer(bytearray(self.struct), STATE))


def _by_phase_and_stage() -> Array:
    return np.zeros((len(PHASES), len(STAGES)), object)


@dataclass
class CostTally:
    """The summed costs of some games, and their `top` costliest decisions.

    The counters are by group of blocks. `against_judge` counts the games of a file in which
    the agent held one seat, and the judge all others. `rows` is one chunk's part of
    decisions.csv, which `add` leaves out.
    """

    top: int
    games: int = 0
    unfinished: int = 0
    left_out: int = 0
    forfeits: int = 0
    opponent_forfeits: int = 0
    against_judge: int = 0
    explored: int = 0
    seats: Counter[int] = field(default_factory=Counter)
    wins: Counter[int] = field(default_factory=Counter)
    block_costs: list[Counter[int]] = field(default_factory=lambda: [Counter() for _ in PHASES])
    block_decisions: Counter[int] = field(default_factory=Counter)
    in_mistakes: int = 0
    costs: Array = field(default_factory=_by_phase_and_stage)
    decisions: Array = field(default_factory=_by_phase_and_stage)
    costliest: list[Costly] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    rows: str = ""

    def add(self, other: "CostTally") -> None:
        self.games += other.games
        self.unfinished += other.unfinished
        self.left_out += other.left_out
        self.forfeits += other.forfeits
        self.opponent_forfeits += other.opponent_forfeits
        self.against_judge += other.against_judge
        self.explored += other.explored
        self.seats.update(other.seats)
        self.wins.update(other.wins)
        for ours, theirs in zip(self.block_costs, other.block_costs, strict=True):
            ours.update(theirs)
        self.block_decisions.update(other.block_decisions)
        self.in_mistakes += other.in_mistakes
        self.costs += other.costs
        self.decisions += other.decisions
        self.keep_costliest(other.costliest)
        self.keep_names(other.names)

    def keep_names(self, names: Iterable[str]) -> None:
        self.names = sorted({*self.names, *names})[:MOST_NAMES]

    def keep_costliest(self, found: Iterable[Costly]) -> None:
        """Keep the costliest decisions, each once, although paired games often repeat one."""
        distinct: dict[object, Costly] = {}
        for one in sorted([*self.costliest, *found]):
            distinct.setdefault(one.identity, one)
        self.costliest = list(islice(distinct.values(), self.top))

    def lost(self, phases: Iterable[str] = PHASES) -> Interval:
        """Estimate the mean cost of a seat in a game, with its confidence interval."""
        return self._cost_per(self.seats, phases)

    def lost_per_decision(self) -> Interval:
        """Estimate the mean cost of a decision, with its confidence interval."""
        if not self.block_decisions:
            return 0.0, None, None
        return self._cost_per(self.block_decisions, PHASES)

    def _cost_per(self, sizes: Counter[int], phases: Iterable[str]) -> Interval:
        counted = [self.block_costs[PHASES.index(phase)] for phase in phases]
        costs = [sum(of_phase[group] for of_phase in counted) for group in self.seats]
        mean, low, high = ratio_interval(costs, [sizes[group] for group in self.seats], _WIN)
        # The crossed estimate of two networks can be negative, and is then not clipped.
        return mean, low and (max(low, 0.0) if mean >= 0 else low), high

    def lost_in_mistakes(self) -> float:
        return self.in_mistakes / (self.seats.total() * _WIN)

    def score(self) -> Interval:
        """Estimate a seat's mean share of the win, as a tournament does if blocks are equal."""
        wins, sizes = [self.wins[group] for group in self.seats], list(self.seats.values())
        if len(set(sizes)) == 1:
            return score_interval(power_sums(np.array(wins)), sizes[0] * UNIT)
        mean, low, high = ratio_interval(wins, sizes, UNIT)
        return mean, low and max(low, 0.0), high and min(high, 1.0)

    def splits(self) -> list[dict[str, float]]:
        """Average the cost by phase and by stage, and then the number of decisions likewise."""
        seats, found = self.seats.total(), []
        for sums, whole in (self.costs, seats * _WIN), (self.decisions, seats):
            found.append({name: sums[PHASES.index(name)].sum() / whole for name in DECISIONS})
            found.append({name: sums[:, at].sum() / whole for at, name in enumerate(STAGES)})
        return found


class CostCounter:
    """Collects the decisions of a chunk's games, and has them judged a batch at a time.

    In a family, `layout_seeds` must have each game's before its decisions are added.
    """

    def __init__(self, game: Game, judge: JudgingAgent, top: int, keeps_rows: bool) -> None:
        self.tally, self._game, self._judge = CostTally(top), game, judge
        self._accuracy = accuracy_of(judge, game)
        self.layout_seeds: list[int] = []
        self._layouts, self._layout_rows = tables_of(game).compiled, np.zeros(0, np.int64)
        self._numbers: list[int] = []
        self._blocks: list[int] = []
        self._groups: list[int] = []
        self._agents: list[tuple[str, ...]] = []
        self._structs = bytearray()
        self._moves: list[tuple[Array, Array]] = []
        self._lost_seats: Counter[int] = Counter()
        self._rows: list[tuple[Any, ...]] | None = [] if keeps_rows else None

    def add_games(
        self,
        numbers: Iterable[int],
        blocks: Sequence[int],
        agents: Iterable[tuple[str, ...]],
        seats: int = 1,
    ) -> None:
        """Register games in which the agent holds `seats` seats. A block's games share dice."""
        groups = [block % _GROUPS for block in blocks]
        self._numbers += numbers
        self._blocks += [block % _BLOCK_IDS for block in blocks]
        self._groups += groups
        self._agents += agents
        self.tally.games += len(groups)
        self.tally.seats.update(groups * seats)

    def add_wins(self, first_game: int, shares: Iterable[float]) -> None:
        """Add the agent's share of the win, over all its seats, for each game from this one on."""
        for game, share in enumerate(shares, first_game):
            self.tally.wins[self._groups[game]] += round(share * UNIT)

    def add_decisions(self, states: Array, game_ids: Array, actions: Array) -> None:
        """Queue decisions for the judge. `game_ids` count in the order of `add_games`."""
        self._structs += states.tobytes()
        self._moves.append((game_ids, actions))
        if len(self._structs) >= _BATCH_DECISIONS * STATE.itemsize:
            self._judge_batch()

    def add_lost_seats(self, states: Array, game: int, seats: Sequence[int]) -> None:
        """Charge a forfeit, before it is queued, for the agent's other seats that it loses too."""
        position = State(game_on(self._game, self._seed_of(game)), states)
        chances = self._judge.seat_chances(position)
        self._lost_seats[game] = round(sum(chances[seat] for seat in seats) * _WIN)

    def finish(self) -> CostTally:
        if self._structs:
            self._judge_batch()
        self.tally.keep_names(name for names in set(self._agents) for name in names)
        if self._rows:
            self._rows.sort(key=lambda row: row[0])  # Games are played side by side.
            csv.writer(text := io.StringIO(), lineterminator="\n").writerows(self._rows)
            self.tally.rows = text.getvalue()
        return self.tally

    def _seed_of(self, game: int) -> int | None:
        return self.layout_seeds[game] if self._game.family else None

    def _judged(self, states: Array, game_ids: Array, actions: Array) -> tuple[Array, ...]:
        """Judge each decision on its game's layout, and then reset its layout row to 0."""
        if self._game.family:
            if len(self._layout_rows) < len(self.layout_seeds):
                rows = LayoutRows(self._game, 1)
                self._layout_rows = rows.replace_all(self.layout_seeds)
                self._layouts = rows.compiled
            states["layout"] = self._layout_rows[game_ids]
        judged = judge_actions(self._judge, self._layouts, states, actions)
        states["layout"] = 0
        return judged

    def _judge_batch(self) -> None:
        tally, structs, states = self.tally, self._structs, np.frombuffer(self._structs, STATE)
        game_ids, actions = map(np.concatenate, zip(*self._moves, strict=True))
        self._structs, self._moves = bytearray(), []
        chances, best, costs, charges = self._judged(states, game_ids, actions)
        wrong = np.flatnonzero(costs >= _LEAST_COST)
        units = np.rint(charges * _WIN) * (abs(charges) >= _LEAST_COST)
        is_forfeit, stages = actions == NONE, _stages(self._game, states)
        units[is_forfeit] += [self._lost_seats[game] for game in game_ids[is_forfeit].tolist()]
        kept = np.where(is_forfeit, 0, chances[np.arange(len(actions)), actions])

        kinds = states["phase"] * len(STAGES) + stages
        tally.decisions += _sums(kinds, None, tally.costs.size).reshape(tally.costs.shape)
        tally.block_decisions.update(self._groups[game] for game in game_ids.tolist())
        tally.costs += _sums(kinds, units, tally.costs.size).reshape(tally.costs.shape)
        by_game = _sums(game_ids * len(PHASES) + states["phase"], units, 0)
        for cell in np.flatnonzero(by_game).tolist():
            game, phase = divmod(cell, len(PHASES))
            tally.block_costs[phase][self._groups[game]] += by_game[cell]
        is_mistake = (self._accuracy.is_mistake(costs) & (costs >= _LEAST_COST)) | is_forfeit
        tally.in_mistakes += int(units[is_mistake].sum())
        if self._rows is not None:
            names, games = np.array(self._game.action_names), game_ids.tolist()
            about = [(self._numbers[one], self._blocks[one], self._seed_of(one)) for one in games]
            columns = (
                *(states["player"], states["round"]),
                *(np.take(PHASES, states["phase"]), np.take(STAGES, stages)),
                *(np.where(is_forfeit, FORFEIT, names[actions]), names[best]),
                *(kept, chances.max(axis=1), costs, is_mistake, units.astype(np.int64) / _WIN),
            )
            self._rows += zip(
                *zip(*about, strict=True), *map(np.ndarray.tolist, columns), strict=True
            )

        found: dict[object, Costly] = {}
        last_cost = np.inf
        for row in wrong[np.lexsort((game_ids[wrong], -costs[wrong]))]:
            if len(found) >= tally.top and costs[row] < last_cost:
                break
            struct = bytes(structs[row * STATE.itemsize : (row + 1) * STATE.itemsize])
            game, moves, last_cost = game_ids[row], (int(actions[row]), int(best[row])), costs[row]
            place = -float(last_cost), self._numbers[game], struct
            after = float(kept[row]), float(chances[row, moves[1]])
            one = Costly(*place, *moves, *after, self._agents[game], self._seed_of(game))
            found.setdefault(one.identity, one)
        tally.keep_costliest(found.values())


def game_on(game: Game, layout_seed: int | None) -> Game:
    """Return a family's game on the layout of a seed, or the game itself if there is no seed."""
    return game if layout_seed is None else shuffled_game(game, layout_seed)


def _sums(places: Array, units: Array | None, size: int) -> Array:
    """Sum by place into Python integers, which cannot overflow. A batch is exact as floats."""
    return np.bincount(places, units, size).astype(np.int64).astype(object)


def _stages(game: Game, states: Array) -> Array:
    """Find each state's stage from the big star that any player is closest to winning."""
    needed = tables_of(game).compiled["big_star_cells"][0]
    sheets = np.ascontiguousarray(states["sheets"][:, : game.players].T)
    crossed = _count_cells(needed[:, None, None] & sheets).max(axis=1)
    thirds = crossed * len(STAGES) // _count_cells(needed)[:, None]
    return np.minimum(thirds.max(axis=0), len(STAGES) - 1).astype(np.int64)


def _count_cells(words: Array) -> Array:
    quarters = _CELLS_IN.take(words.view(np.uint16))
    return sum(quarters[..., at::4] for at in range(4))  # type: ignore[return-value]
