"""The statistics of how agents play: their colours, their stars, and how and when games end."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from jungle_env.internal import tables_of
from jungle_env.kernels.schema import NONE, Array
from jungle_env.layout import COLORS
from jungle_eval.results import Habits, Length
from jungle_eval.runner.chunks import Outcomes
from jungle_eval.runner.plan import Plan
from jungle_eval.runner.prize_stars import prize_stars
from jungle_eval.stats.intervals import mean_interval, played_out_interval
from jungle_eval.stats.sums import PowerSums, Statistic, power_sums

STAR_SOURCES = (*COLORS, "big")
ENDINGS = (*COLORS, "others", "truncated")
LONGEST_COUNTED = 200

# A sheet with up to four big stars shares its ending among them.
_WHOLE_ENDING = 12


@dataclass(frozen=True)
class HabitCounts(Statistic):
    """Sums over all the seats that one entrant held.

    `forfeits` counts the games that it forfeited, and `forfeited_seats` its seats in them.
    `spared_seats` counts its seats in the games that another entrant forfeited.
    """

    seats: int
    rounds: int
    colors: dict[str, int]
    stars: dict[str, int]
    endings: dict[str, int]
    forfeits: int = 0
    forfeited_seats: int = 0
    spared_seats: int = 0

    @classmethod
    def count(cls, plan: Plan, outcomes: Outcomes) -> dict[int, "HabitCounts"]:
        tables, players = tables_of(plan.game), plan.game.players
        open_cells, played_out = ~outcomes.sheets.ravel(), (outcomes.forfeited == NONE)
        played_out = played_out.repeat(players)
        open_cells[~played_out] = ~0
        if (stars := outcomes.prize_stars) is None:
            stars = prize_stars(tables.compiled, np.zeros(1, np.int64), outcomes.sheets)
        needed = [tables.word(tables.layout.big_star_cells[color]) for color in COLORS]
        big = np.array([(open_cells & cells == 0).view(np.int8) for cells in needed])
        big_stars, cut_off = big.sum(axis=0, dtype=np.int8), outcomes.truncated.repeat(players)
        star_rows = [*stars.reshape(-1, len(COLORS)).T * played_out, big_stars]
        ending_rows = [
            *big * (_WHOLE_ENDING // np.maximum(big_stars, 1)),
            ((big_stars == 0) & ~cut_off & played_out) * _WHOLE_ENDING,
            cut_off * _WHOLE_ENDING,
        ]
        holds = plan.seatings.ravel() == np.arange(len(plan.entrants))[:, None]

        def total(by_seat: Array) -> list[int]:
            # Every block has the same seatings, so blocks are summed before seats are sorted out.
            return (
                holds @ np.einsum("bs->s", by_seat.reshape(-1, holds.shape[1]), dtype=int)
            ).tolist()

        def totals(names: Sequence[str], rows: Sequence[Array] | Array) -> list[dict[str, int]]:
            return [
                dict(zip(names, own, strict=True)) for own in zip(*map(total, rows), strict=True)
            ]

        lost = np.flatnonzero(outcomes.forfeited != NONE)
        seated = plan.seatings_of(lost)
        offenders = seated[np.arange(len(lost)), outcomes.forfeited[lost]]
        is_own = seated == offenders[:, None]
        columns = {
            "seats": total(np.ones_like(big_stars)),
            "rounds": total(outcomes.rounds.repeat(players) * played_out),
            "colors": totals(COLORS, outcomes.colors.reshape(-1, len(COLORS)).T),
            "stars": totals(STAR_SOURCES, star_rows),
            "endings": totals(ENDINGS, ending_rows),
            "forfeits": np.bincount(offenders, minlength=len(holds)).tolist(),
            "forfeited_seats": np.bincount(seated[is_own], minlength=len(holds)).tolist(),
            "spared_seats": np.bincount(seated[~is_own], minlength=len(holds)).tolist(),
        }
        return {
            entrant: cls(**{name: column[entrant] for name, column in columns.items()})
            for entrant in range(len(holds))
        }

    def means(self, with_forfeits: bool) -> Habits:
        """Average the counts. A forfeit gives the offender no stars, and is left out for others."""
        endings = _shares(self.endings, self.seats * _WHOLE_ENDING)
        if with_forfeits:
            endings["forfeited"] = self.forfeited_seats / self.seats
            endings["opponent_forfeited"] = self.spared_seats / self.seats
        return Habits(
            self.rounds / max(1, self.seats - self.forfeited_seats - self.spared_seats),
            _shares(self.colors, sum(self.colors.values())),
            _shares(self.stars, self.seats - self.spared_seats),
            endings,
        )


def _shares(counts: dict[str, int], whole: int) -> dict[str, float]:
    return {name: count / max(1, whole) for name, count in counts.items()}


@dataclass(frozen=True)
class Lengths(Statistic):
    """The rounds of the games that nobody forfeited. `games` is their histogram.

    The confidence interval also needs the sums of each block's forfeits, of their square, and of
    their product with the block's rounds.
    """

    rounds: PowerSums = field(default_factory=PowerSums)
    games: dict[int, int] = field(default_factory=dict)
    forfeits: int = 0
    forfeit_squares: int = 0
    forfeit_products: int = 0

    @classmethod
    def count(cls, plan: Plan, outcomes: Outcomes) -> "Lengths":
        played_out, by_block = outcomes.forfeited == NONE, (-1, len(plan.seatings))
        rounds = np.einsum("bg->b", (outcomes.rounds * played_out).reshape(by_block))
        lost = np.einsum("bg->b", (~played_out).reshape(by_block), dtype=int)
        games = np.bincount(np.minimum(outcomes.rounds[played_out], LONGEST_COUNTED)).tolist()
        sums = int(lost.sum()), int(lost @ lost), int(lost @ rounds)
        return cls(power_sums(rounds), dict(enumerate(games)), *sums)

    def mean(self, block_games: int) -> Length:
        if self.forfeits:
            forfeits = self.forfeits, self.forfeit_squares, self.forfeit_products
            interval = played_out_interval(self.rounds, *forfeits, block_games)
        else:
            interval = mean_interval(self.rounds, block_games)
        return Length(*interval, tuple(self.games[rounds] for rounds in range(len(self.games))))
