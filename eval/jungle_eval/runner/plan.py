"""The plan of a run's games: the seatings of a block, and the blocks of each chunk."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from jungle_env import Game, JungleError, LayoutFamily
from jungle_env.errors import whole_number
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import Array
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.layout_rows import drawn_seeds
from jungle_env.stepping.settings import MAX_ROUNDS, Settings
from jungle_eval.runner.entrants import Entrant, labelled, resolved

# Outside agents are seeded by chunk, so changing these changes their results. Enough chunks keep
# workers busy and lose little to a kill; large ones keep compiled agents fast.
USUAL_CHUNKS = 32
FEWEST_CHUNK_GAMES = 64
CHUNK_GAMES = 4096
MAX_BLOCK_GAMES = 50_000
MAX_GAMES = 10**12


@dataclass(frozen=True)
class Split:
    """Test layouts, beside the training layouts that are the family of a plan's game.

    The plan's entrants end with the `opponents` twice: for the unseen layouts, then for the seen.
    `trained_on` is as in `Generalisation`.
    """

    unseen: LayoutFamily
    opponents: tuple[str, ...]
    trained_on: dict[str, str | None]


@dataclass(frozen=True, eq=False)
class Plan:
    """All the settings that a run's games depend on.

    A block is one dice seed, played by every line-up in every order: common random numbers.

    Attributes:
        line_ups: A row for each group of entrants who meet.
        orders: A row for each way to give the seats to the members of a line-up.
        protocol: The name of a protocol, whose random numbers no seed gives.
        chunk_games: A chunk size to replace the usual one.
        data_set: Whether each game has dice of its own, which no tournament uses.
        explore: The probability that a random move replaces an agent's.
        on_illegal: Whether an illegal move raises an error or forfeits the game.
        split: The test layouts. Each block then draws one of them and one training layout.
    """

    game: Game
    entrants: tuple[Entrant, ...]
    line_ups: Array
    orders: Array
    games: int
    seed: int
    max_rounds: int
    protocol: str | None = None
    chunk_games: int | None = None
    data_set: bool = False
    explore: float = 0
    on_illegal: str = "raise"
    split: Split | None = None

    def __post_init__(self) -> None:
        for name, lowest, highest in ("games", 1, MAX_GAMES), ("seed", 0, None):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), lowest, highest))
        settings = Settings(max_rounds=self.max_rounds, on_illegal=self.on_illegal)
        object.__setattr__(self, "max_rounds", settings.max_rounds)
        entrants = tuple(resolved(entrant, self.game) for entrant in self.entrants)
        object.__setattr__(self, "entrants", entrants)

    @property
    def forfeits(self) -> bool:
        return self.on_illegal == "forfeit"

    @cached_property
    def has_language_model(self) -> bool:
        return any(entrant.prompt_version is not None for entrant in self.entrants)

    @property
    def twins(self) -> dict[str, tuple[int, int]]:
        """The entrants that stand for each opponent of a split: on seen layouts, and on unseen."""
        names = self.split.opponents if self.split else ()
        seen = enumerate(names, len(self.entrants) - len(names))
        return {name: (entrant, entrant - len(names)) for entrant, name in seen}

    @property
    def rated(self) -> int:
        """The number of entrants that are rated. It leaves out the opponents on seen layouts."""
        return len(self.entrants) - len(self.twins)

    def key(self, purpose: str) -> int:
        reserved = f"protocol {self.protocol} " if self.protocol else ""
        if self.data_set:
            reserved = f"data set for {self.game.players} players "
        return stream_key(self.seed, reserved + purpose)

    @cached_property
    def seatings(self) -> Array:
        """The entrant in each seat, for each game of a block."""
        return self.line_ups[:, self.orders].reshape(-1, self.game.players)

    @property
    def blocks(self) -> int:
        return -(-self.games // len(self.orders))

    @property
    def total_games(self) -> int:
        return self.blocks * len(self.seatings)

    @property
    def chunks(self) -> int:
        return bisect_left(range(self.total_games), self.total_games, key=self.first_game)

    def first_game(self, chunk: int) -> int:
        """Find where a chunk starts. A language model's games are costly, so each is a chunk."""
        return chunk if self.has_language_model else self._first_block(chunk) * len(self.seatings)

    def games_of(self, chunk: int) -> Array:
        """List the numbers of a chunk's games. Games count from 0, block by block."""
        return np.arange(self.first_game(chunk), min(self.first_game(chunk + 1), self.total_games))

    def seatings_of(self, numbers: Array) -> Array:
        return self.seatings.take(numbers % len(self.seatings), axis=0)

    def layout_seeds(self, numbers: Array, dice_keys: Array) -> list[int] | None:
        """Draw the seed of each game's layout, if the plan has a family."""
        if self.game.family is None:
            return None
        seeds = drawn_seeds(self.game.family, dice_keys)
        if self.split is None:
            return seeds
        is_seen = self.seatings_of(numbers).max(axis=1) >= self.rated
        both = zip(is_seen, seeds, drawn_seeds(self.split.unseen, dice_keys), strict=True)
        return [seen if takes_seen else unseen for takes_seen, seen, unseen in both]

    def _first_block(self, chunk: int) -> int:
        usual = min(max(self.total_games // USUAL_CHUNKS, FEWEST_CHUNK_GAMES), CHUNK_GAMES)
        return chunk * -(-(self.chunk_games or usual) // len(self.seatings))


def round_robin(agents: int, players: int) -> tuple[Array, Array]:
    """List every line-up that fits the seats, and every order in which each member has a seat."""
    members = min(agents, players)
    orders = [
        order for order in product(range(members), repeat=players) if len(set(order)) == members
    ]
    if (block_games := math.comb(agents, members) * len(orders)) > MAX_BLOCK_GAMES:
        raise JungleError(
            f"{agents} agents can fill {players} seats in {block_games:,} ways, "
            f"and the limit is {MAX_BLOCK_GAMES:,}; enter fewer agents"
        )
    return np.array(list(combinations(range(agents), members))), np.array(orders)


def one_among_copies(players: int) -> tuple[Array, Array]:
    """Seat the first entrant in each seat in turn, and the second in all others."""
    return np.array([[0, 1]]), 1 - np.eye(players, dtype=np.int64)


def match_plan(
    agent: AgentLike,
    opponent: AgentLike,
    game: Game,
    games: int,
    seed: int,
    on_illegal: str = "raise",
) -> Plan:
    """Plan the games of one agent among copies of an opponent."""
    entrants, seatings = (labelled(agent), labelled(opponent)), one_among_copies(game.players)
    return Plan(game, entrants, *seatings, games, seed, MAX_ROUNDS, on_illegal=on_illegal)
