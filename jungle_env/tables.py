"""A layout turned into the look-up tables of the kernels, and the names behind their numbers."""

import weakref
from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np

from jungle_env.arranger import Arranger
from jungle_env.kernels import schema
from jungle_env.kernels.bits import WORD, word_of
from jungle_env.kernels.schema import NONE, Array, Struct
from jungle_env.layout import BONUSES, COLORS, DICE, MAX_PLAYERS, Layout, symbol_color

PHASES = (
    *("roll", "reroll", "color", "joker", "cross"),
    *("fountain_roll", "fountain", "bonus", "over"),
)

# A layout, or the seed that shuffles a family's `like` into it.
LayoutSource = Layout | int

# By the id of an array of compiled layouts, which is all that an agent is given of them.
_sources: dict[int, Mapping[int, LayoutSource]] = {}


def note_sources(layouts: Array, sources: Mapping[int, LayoutSource]) -> None:
    """Keep what each row was compiled from, for as long as the array lives."""
    _sources[id(layouts)] = sources
    weakref.finalize(layouts, _sources.pop, id(layouts))


def sources_of(layouts: Array) -> Mapping[int, LayoutSource]:
    return _sources[id(layouts)]


class Tables:
    """A layout's look-up tables: `compiled` for the kernels, and the names behind its numbers.

    With `described`, the observation ends with entries for all that a shuffle of the layout moves.
    """

    def __init__(self, layout: Layout, described: bool) -> None:
        self.layout = layout
        self._butterflies = list(dict.fromkeys(f"butterfly:{row.butterfly}" for row in layout.rows))
        self._flowers = list(
            dict.fromkeys(f"flower:{kind}" for row in layout.rows for kind in row.flowers)
        )
        self._halves = list(dict.fromkeys(kind for match in layout.matches for kind in match))
        self.symbols = (
            *("", "joker", "elephant", "banana", *self._butterflies, *self._flowers),
            *(f"coconut:{kind}" for kind in self._halves),
        )
        self.symbol_ids = {symbol: index for index, symbol in enumerate(self.symbols)}
        self.cell_ids = {cell: index for index, cell in enumerate(layout.cells)}

        self.compiled = np.zeros(1, schema.LAYOUT)
        note_sources(self.compiled, {0: layout})
        record = self.compiled[0]
        record.finish_round = layout.finish_round
        self._fill_cells(record)
        self._fill_symbols(record)
        self.action_names = self._fill_actions(record)
        self.action_ids = {name: index for index, name in enumerate(self.action_names)}
        self.arranger = Arranger(layout, self.cell_ids, described)
        self.arranger.arrange(self.compiled, layout)
        record.description_size = len(self.arranger.names)
        highest_values = self._fill_observation(record) | dict.fromkeys(self.arranger.names, 1)
        self.observation_names = tuple(highest_values)
        self.observation_high = np.array(list(highest_values.values()), np.int8)

    def rearranged(self, layout: Layout) -> "Tables":
        """Return the tables of a layout with this one's prizes and bunches in other places."""
        tables = copy(self)
        tables.layout, tables.compiled = layout, self.compiled.copy()
        self.arranger.arrange(tables.compiled, layout)
        note_sources(tables.compiled, {0: layout})
        return tables

    def word(self, cells: tuple[str, ...] | list[str]) -> int:
        return word_of(self.cell_ids[cell] for cell in cells)

    def _fill_cells(self, record: Struct) -> None:
        layout = self.layout
        record.cell_count = len(layout.cells)
        for index, color in enumerate(COLORS):
            record.color_cells[index] = self.word(layout.cells_by_color[color])
            record.big_star_cells[index] = self.word(layout.big_star_cells[color])
            column = [cell for cell in layout.cells if cell.startswith(f"fountain:{color}:")]
            record.column_cells[index] = self.word(column)

        flowers = [(row.butterfly, kind) for row in layout.rows for kind in row.flowers]
        for cell, (butterfly, kind) in enumerate(flowers):
            record.cell_butterfly[cell] = self.symbol_ids[f"butterfly:{butterfly}"]
            record.cell_flower[cell] = self.symbol_ids[f"flower:{kind}"]
            record.butterfly_cells[record.cell_butterfly[cell]] |= 1 << cell
            record.flower_cells[record.cell_flower[cell]] |= 1 << cell

    def _fill_symbols(self, record: Struct) -> None:
        layout = self.layout
        record.symbol_count = len(self.symbols)
        record.faces = [[self.symbol_ids[face] for face in die] for die in layout.dice]
        for symbol, name in enumerate(self.symbols):
            color = symbol_color(name)
            record.symbol_color[symbol] = COLORS.index(color) if color else NONE
            record.counts_for[symbol] = [color == counted for counted in COLORS]
        record.counts_for[schema.JOKER] = layout.wild_fountain_jokers

        record.match_count = len(layout.matches)
        for index, match in enumerate(layout.matches):
            for side, kind in enumerate(match):
                symbol = record.matches[index, side] = self.symbol_ids[f"coconut:{kind}"]
                record.half[symbol] = 1 << self._halves.index(kind)
                record.matching_half[symbol] = 1 << self._halves.index(match[1 - side])

    def _fill_actions(self, record: Struct) -> tuple[str, ...]:
        names = [*(f"color:{color}" for color in COLORS), "reroll", "pass", "joker:leave"]
        crosses = {f"fountain:{color}": record.column_cells[at] for at, color in enumerate(COLORS)}
        crosses["coconut"] = record.color_cells[schema.PINK]
        for color in ("green", "purple"):
            crosses |= {cell: self.word([cell]) for cell in self.layout.cells_by_color[color]}
        record.action_cells[len(names) : len(names) + len(crosses)] = list(crosses.values())
        names += crosses
        record.bunch_shift = len(self.layout.cells) - len(names)

        pairs = combinations_with_replacement(self._halves, 2)
        roles_by_color = (
            {symbol: [symbol] for symbol in self._butterflies + self._flowers},
            {"elephant": ["elephant"]},
            {f"coconut:{a}+{b}": [f"coconut:{a}", f"coconut:{b}"] for a, b in pairs},
            {"banana": ["banana"]},
        )
        for index, roles in enumerate(roles_by_color):
            record.first_role[index] = len(names)
            for role, tokens in roles.items():
                record.role_tokens[len(names), : len(tokens)] = [self.symbol_ids[t] for t in tokens]
                names.append(f"joker:{role}")
            low_roles = range(record.first_role[index], min(len(names), WORD))
            record.roles[index] = word_of([schema.ACTION_LEAVE, *low_roles])
        record.first_role[-1] = record.action_count = len(names)
        return tuple(names)

    def _fill_observation(self, record: Struct) -> dict[str, int]:
        """Lay out the observation, and return the highest value of each entry by name."""
        layout, seats, dice = self.layout, range(MAX_PLAYERS), range(DICE)
        faces = [(die, face) for die in dice for face in dict.fromkeys(layout.dice[die])]
        tokens = self.symbols[schema.ELEPHANT :]
        bonus_prizes = [prize.reward for prize in layout.prizes]
        parts: dict[str, dict[object, int]] = {
            "sheet": {f"{seat}:{cell}": 1 for seat in seats for cell in layout.cells},
            "stars": dict.fromkeys(seats, layout.most_stars),
            "seated": dict.fromkeys(seats, 1),
            "turn": dict.fromkeys(seats, 1),
            "active": dict.fromkeys(seats, 1),
            "phase": dict.fromkeys(PHASES, 1),
            "color": dict.fromkeys(COLORS, 1),
            "rerolled": {"round": 1},
            "table": {f"{die}:{face}": 1 for die, face in faces},
            "rolling": dict.fromkeys(dice, 1),
            "joker": dict.fromkeys(dice, 1),
            "spent": dict.fromkeys(dice, 1),
            "hand": {
                f"{die}:{token}": 2 if token.startswith("coconut") else 1
                for die in dice
                for token in tokens
            },
            "fountain": dict.fromkeys(COLORS, DICE),
            "bonus": dict.fromkeys(BONUSES, 1),
            "waiting": {bonus: max(1, bonus_prizes.count(bonus)) for bonus in BONUSES},
        }
        highest: dict[str, int] = {}
        for part, entries in parts.items():
            record.starts[part] = len(highest)
            highest |= {f"{part}:{name}": value for name, value in entries.items()}
        for entry, (die, face) in enumerate(faces, start=record.starts["table"]):
            record.table_entry[die, self.symbol_ids[face]] = entry
        hand_entries = record.starts["hand"] + np.arange(DICE * len(tokens)).reshape(DICE, -1)
        record.hand_entry[:, schema.ELEPHANT : len(self.symbols)] = hand_entries
        return highest


@lru_cache(maxsize=64)
def tables_for(layout: Layout, described: bool) -> Tables:
    return Tables(layout, described)
