"""The prize features of a family's `feature-policy`: which rewards lie how far away.

They are encoded by distance and not by place, so what is learned of one layout transfers to
the next. Stored weights depend on every line here.
"""

from collections.abc import Iterator

import numpy as np

from jungle_agents.kernels.prize_features import PRIZE_FEATURES
from jungle_env import Game
from jungle_env.arranger import bunch_entry, prize_entry
from jungle_env.internal import tables_of
from jungle_env.layout import Place

_REACH_OF_LINE = {"flower": 2, "fountain": 3, "coconut": 6, "banana": 5}
_REACH_OF_CATEGORY = 3
_REACH_OF_RIVAL = 2


class PrizeFeatures:
    """Builds the kernel's `plan`: an array of one, or of none for a game without a family."""

    def __init__(self, game: Game) -> None:
        self._tables, self.plan = tables_of(game), np.zeros(1 if game.family else 0, PRIZE_FEATURES)
        layout, arranger = self._tables.layout, self._tables.arranger
        self._places = arranger.shuffler.places if arranger.rewards else []
        entry, bunches = game.observation_names.index, layout.cells_by_color["purple"]
        for plan in self.plan:
            plan.place_count, plan.reward_count = len(self._places), len(arranger.rewards)
            plan.cell_count, plan.seated_entry = len(layout.cells), entry("seated:0")
            plan.first_bunch = layout.cells.index(bunches[0])
            plan.first_bunch_entry = entry(bunch_entry(bunches[0], arranger.sizes[0]))
            plan.star = len(arranger.rewards) - ("star" in arranger.rewards)
            plan.size_count = len(arranger.sizes)
            plan.sizes[: plan.size_count] = arranger.sizes
            for index, place in enumerate(self._places):
                plan.places["needs"][index] = self._tables.word(_needs(place))
                plan.places["first_entry"][index] = entry(prize_entry(place, arranger.rewards[0]))

    def number(self, seat: int, first: int) -> int:
        """Give a seat's features the numbers from `first` on, and return the next free one."""
        for plan in self.plan:
            if seat == 0:
                plan.first_bunch_feature = first
                first += (plan.cell_count - plan.first_bunch) * plan.size_count
            firsts: dict[str, int] = {}
            for index, place in enumerate(self._places):
                for number, (group, reach, by_reward) in enumerate(_groups(place, seat)):
                    kinds = plan.reward_count if by_reward else 2
                    if group not in firsts:
                        firsts[group], first = first, first + reach * kinds
                    plan.places["groups"][index, seat, number] = firsts[group], reach, by_reward
        return int(first)


def _needs(place: Place) -> list[str]:
    line, _, height = place.cells[0].rpartition(":")
    if line.startswith(("fountain", "coconut")):  # These fill in order.
        return [f"{line}:{below}" for below in range(int(height) + 1)]
    return list(place.cells)


def _groups(place: Place, seat: int) -> Iterator[tuple[str, int, bool]]:
    """Yield the groups that count a place, their reach, and whether they tell bonuses apart."""
    category, line = place.cells[0].partition(":")[0], place.cells[0].rpartition(":")[0]
    if seat:
        yield category, _REACH_OF_RIVAL, False
    elif category == "coconut":  # They are one line.
        yield line, _REACH_OF_LINE[category], True
    else:
        yield category, _REACH_OF_CATEGORY, True
        yield line, _REACH_OF_LINE[category], False
        if category == "flower":  # A player chooses which flower of a row to cross.
            yield place.name, _REACH_OF_LINE[category], False
