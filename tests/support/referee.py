"""A slow, literal copy of docs/reference/rules.md, which the compiled rules are compared with.

It imports nothing from the product, and reads a layout in the shape of its TOML file. The game
is a coroutine: it yields each step, and is sent the action or the face index.
"""

from itertools import combinations_with_replacement, product
from typing import NamedTuple

COLORS = ["green", "blue", "pink", "purple"]
BONUS_ORDER = ["green", "blue", "pink", "purple:1", "purple:2", "purple:3", "purple:4", "purple:5"]
SYMBOL_COLORS = {
    "butterfly": "green",
    "flower": "green",
    "elephant": "blue",
    "coconut": "pink",
    "banana": "purple",
    "joker": None,
}


class Step(NamedTuple):
    phase: str
    player: int | None = None
    die: int | None = None
    legal: tuple = ()


def color_of(face):
    return SYMBOL_COLORS[face.split(":")[0]]


class Sheet:
    def __init__(self, layout):
        self.layout = layout
        self.crossed = set()
        self.flowers = {
            f"flower:{number}:{position}": (f"butterfly:{row['butterfly']}", f"flower:{kind}")
            for number, row in enumerate(layout["green"]["rows"])
            for position, kind in enumerate(row["flowers"])
        }
        self.columns = {
            color: [f"fountain:{color}:{height}" for height in range(len(column))]
            for color, column in layout["blue"]["columns"].items()
        }
        self.coconuts = [f"coconut:{at}" for at in range(len(layout["pink"]["coconuts"]))]
        self.bunches = {
            f"banana:{number}:{position}": size
            for number, crate in enumerate(layout["purple"]["crates"])
            for position, size in enumerate(crate["bunches"])
        }
        self.prizes = list(self.list_prizes())

    def list_prizes(self):
        for number, row in enumerate(self.layout["green"]["rows"]):
            for i, reward in enumerate(row.get("between", [])):
                yield {f"flower:{number}:{i}", f"flower:{number}:{i + 1}"}, reward
            for i, reward in enumerate(row.get("below", [])):
                yield {f"flower:{number}:{i}", f"flower:{number + 1}:{i}"}, reward
        for color, column in self.layout["blue"]["columns"].items():
            for cell, reward in zip(self.columns[color], column, strict=True):
                yield {cell}, reward
        for i, reward in enumerate(self.layout["blue"].get("row_prizes", [])):
            yield {f"fountain:{color}:{i}" for color in COLORS}, reward
        for cell, reward in zip(self.coconuts, self.layout["pink"]["coconuts"], strict=True):
            yield {cell}, reward
        for number, crate in enumerate(self.layout["purple"]["crates"]):
            cells = {f"banana:{number}:{i}" for i in range(len(crate["bunches"]))}
            yield cells, crate.get("prize", "")

    def open(self, cells):
        return [cell for cell in cells if cell not in self.crossed]

    def has_room(self, color):
        fountain = [cell for column in self.columns.values() for cell in column]
        cells = {"green": self.flowers, "blue": fountain, "pink": self.coconuts}
        return bool(self.open(cells.get(color, self.bunches)))

    def cross(self, cell):
        """Returns the bonuses that this cross wins."""
        assert cell not in self.crossed
        self.crossed.add(cell)
        won = [reward for cells, reward in self.prizes if cell in cells and cells <= self.crossed]
        return [reward for reward in won if reward in BONUS_ORDER]

    def big_stars(self):
        third_cells = [column[:3][-1] for column in self.columns.values()]
        goals = [self.flowers, third_cells, self.coconuts, self.bunches]
        return sum(not self.open(cells) for cells in goals)

    def score(self):
        stars = sum(reward == "star" and cells <= self.crossed for cells, reward in self.prizes)
        return stars + self.big_stars()

    def crosses(self, color, symbols):
        """The actions that a hand of these symbols allows in green, pink or purple."""
        if color == "green":
            return [
                cell
                for cell in self.open(self.flowers)
                if all(symbol in symbols for symbol in self.flowers[cell])
            ]
        if color == "pink":
            return ["coconut"] if self.open(self.coconuts) and self.first_pair(symbols) else []
        return self.bunches_that_fit(symbols.count("banana"))

    def first_pair(self, symbols):
        for a, b in self.layout["pink"]["matches"]:
            pair = [f"coconut:{a}", f"coconut:{b}"]
            if all(symbols.count(half) >= pair.count(half) for half in pair):
                return pair
        return None

    def bunches_that_fit(self, bananas):
        return [cell for cell in self.open(self.bunches) if self.bunches[cell] <= bananas]

    def joker_roles(self, color):
        """Each role's action, with the symbols that it puts in the hand."""
        if color == "green":
            symbols = {symbol for needs in self.flowers.values() for symbol in needs}
            return {f"joker:{symbol}": [symbol] for symbol in sorted(symbols)}
        if color == "pink":
            kinds = dict.fromkeys(kind for pair in self.layout["pink"]["matches"] for kind in pair)
            return {
                f"joker:coconut:{a}+{b}": [f"coconut:{a}", f"coconut:{b}"]
                for a, b in combinations_with_replacement(kinds, 2)
            }
        symbol = "elephant" if color == "blue" else "banana"
        return {f"joker:{symbol}": [symbol]}

    def can_cross(self, color, symbols, jokers):
        """Whether some choice of roles for this many more jokers allows a cross."""
        if not self.has_room(color):
            return False
        choices = [*self.joker_roles(color).values(), []] if jokers else []
        for roles in product(choices, repeat=jokers):
            hand = symbols + [symbol for role in roles for symbol in role]
            if "elephant" in hand if color == "blue" else self.crosses(color, hand):
                return True
        return False

    def usable_colors(self, table):
        faces = [face for face in table if face]
        return [
            color
            for color in COLORS
            if self.can_cross(
                color, [face for face in faces if color_of(face) == color], faces.count("joker")
            )
        ]


class Referee:
    def __init__(self, layout, players):
        self.layout = layout
        self.players = players
        self.sheets = [Sheet(layout) for _ in range(players)]
        self.round = 1
        self.active = 0
        self.table = [None] * 5
        self.hand = []
        self.spent = set()
        self.waiting = []
        self.bonus = None
        self.flow = self.play_game()
        self.step = next(self.flow)

    @property
    def stars(self):
        return tuple(sheet.score() for sheet in self.sheets)

    def apply(self, action):
        assert action in self.step.legal, (action, self.step)
        self.step = self.flow.send(action)

    def rule(self, name):
        return self.layout.get("rules", {}).get(name, True)

    def decide(self, phase, player, actions):
        assert actions
        return (yield Step(phase, player=player, legal=tuple(sorted(actions))))

    def roll(self, phase, die):
        index = yield Step(phase, die=die, legal=tuple(range(6)))
        return self.layout["dice"][die][index]

    def play_game(self):
        yield from self.play_round()
        while not any(sheet.big_stars() for sheet in self.sheets):
            self.round += 1
            self.active = (self.active + 1) % self.players
            yield from self.play_round()
        yield Step("over")

    def play_round(self):
        yield from self.roll_table()
        if not self.sheets[self.active].usable_colors(self.table):
            choice = yield from self.decide("reroll", self.active, ["reroll", "pass"])
            if choice == "reroll":
                yield from self.roll_table()
        yield from self.take_turn(self.active)
        for die in self.spent:
            self.table[die] = None
        for seats_on in range(1, self.players):
            player = (self.active + seats_on) % self.players
            yield from self.take_turn(player)
            if (
                not self.rule("finish_round")
                and self.sheets[player].big_stars()
                and not self.sheets[self.active].big_stars()
            ):
                return

    def roll_table(self):
        self.table = [None] * 5
        for die in range(5):
            self.table[die] = yield from self.roll("roll", die)

    def take_turn(self, player):
        self.spent = set()
        usable = self.sheets[player].usable_colors(self.table)
        if not usable:
            return
        choice = yield from self.decide("color", player, [f"color:{color}" for color in usable])
        color = choice.removeprefix("color:")
        yield from self.assign_jokers(player, color)
        if color == "blue":
            yield from self.roll_fountain(player)
        else:
            yield from self.cross_from_hand(player, color)
        while self.waiting:
            self.waiting.sort(key=BONUS_ORDER.index)
            yield from self.take_bonus(player, self.waiting.pop(0))

    def assign_jokers(self, player, color):
        sheet = self.sheets[player]
        roles = {**sheet.joker_roles(color), "joker:leave": []}
        jokers = [die for die, face in enumerate(self.table) if face == "joker"]
        plain = [
            (die, face) for die, face in enumerate(self.table) if face and color_of(face) == color
        ]
        assigned = []
        self.hand = plain
        while jokers:
            die = jokers.pop(0)
            legal = [
                action
                for action, symbols in roles.items()
                if sheet.can_cross(color, self.symbols() + symbols, len(jokers))
            ]
            choice = yield from self.decide("joker", player, legal)
            assigned += [(die, symbol) for symbol in roles[choice]]
            self.hand = assigned + plain

    def symbols(self):
        return [symbol for _, symbol in self.hand]

    def use(self, symbol):
        token = self.hand[self.symbols().index(symbol)]
        self.spent.add(token[0])
        if not symbol.startswith("butterfly:"):
            self.hand.remove(token)

    def cross_from_hand(self, player, color):
        sheet = self.sheets[player]
        while legal := sheet.crosses(color, self.symbols()):
            cell = yield from self.decide("cross", player, legal)
            if color == "green":
                needed = sheet.flowers[cell]
            elif color == "purple":
                needed = ["banana"] * sheet.bunches[cell]
            else:
                needed = sheet.first_pair(self.symbols())
                cell = sheet.open(sheet.coconuts)[0]
            for symbol in needed:
                self.use(symbol)
            self.waiting += sheet.cross(cell)
        self.hand = []

    def roll_fountain(self, player):
        sheet = self.sheets[player]
        self.spent = {die for die, _ in self.hand}
        self.hand = []
        counts = dict.fromkeys(COLORS, 0)
        for die in sorted(self.spent):
            face = yield from self.roll("fountain_roll", die)
            for color in COLORS:
                if color_of(face) == color or (
                    face == "joker" and self.rule("wild_fountain_jokers")
                ):
                    counts[color] += 1
        legal = [
            f"fountain:{color}"
            for color in COLORS
            if counts[color] >= 1 and sheet.open(sheet.columns[color])
        ]
        if legal:
            color = (yield from self.decide("fountain", player, legal)).removeprefix("fountain:")
            for cell in sheet.open(sheet.columns[color])[: counts[color]]:
                self.waiting += sheet.cross(cell)

    def take_bonus(self, player, bonus):
        sheet = self.sheets[player]
        self.bonus = bonus
        while self.bonus and (cells := self.bonus_crosses(sheet)):
            choice = yield from self.decide("bonus", player, [*cells, "pass"])
            if choice == "pass":
                break
            # A new bonus shows as waiting at once, but is not looked at until this one ends.
            self.waiting += sheet.cross(cells[choice])
            if bonus.startswith("purple:"):
                self.bonus = f"purple:{int(self.bonus[-1]) - sheet.bunches[choice]}"
            else:
                self.bonus = None
        self.bonus = None

    def bonus_crosses(self, sheet):
        """Each action that the bonus allows, with the cell that it crosses."""
        if self.bonus == "green":
            return {cell: cell for cell in sheet.open(sheet.flowers)}
        if self.bonus == "blue":
            room = {color: sheet.open(column) for color, column in sheet.columns.items()}
            return {f"fountain:{color}": cells[0] for color, cells in room.items() if cells}
        if self.bonus == "pink":
            return {"coconut": sheet.open(sheet.coconuts)[0]} if sheet.has_room("pink") else {}
        return {cell: cell for cell in sheet.bunches_that_fit(int(self.bonus[-1]))}
