"""Small positions, played by the names of actions and faces."""

from functools import cache

import jungle_env

RED, YELLOW, WHITE = "butterfly:red", "butterfly:yellow", "butterfly:white"
FLOWER, LEFT, RIGHT = "flower:hibiscus", "coconut:left", "coconut:right"
BANANA, ELEPHANT, JOKER = "banana", "elephant", "joker"
# In the standard layout this roll allows no cross: no flower, and no right half.
USELESS = [RED, YELLOW, WHITE, LEFT, YELLOW]


@cache
def game_of(players, layout):
    return jungle_env.Game(players=players, layout=layout)


class Position:
    """`crossed` is the sheet of player 0, and `others` are the sheets of the next seats."""

    def __init__(self, table=None, crossed=(), others=((),), layout="standard", **turn):
        sheets = [list(sheet) for sheet in (crossed, *others)]
        self.game = game_of(len(sheets), layout)
        self.state = self.game.position(sheets=sheets, table=table, **turn)

    def play(self, *actions):
        for action in actions:
            self.state.apply(action)
        return self

    def roll(self, *faces):
        for face in faces:
            self.state.apply(self.game.layout.dice[self.state.rolling_die].index(face))
        return self

    @property
    def legal(self):
        assert not self.state.is_chance
        return {self.game.action_names[action] for action in self.state.legal_actions()}

    @property
    def step(self):
        return self.state.phase, self.state.current_player

    @property
    def dice_left(self):
        return [die for die, face in enumerate(self.state.table) if face]

    def crossed(self, player=0):
        return set(self.state.sheet(player))


def cells(prefix, but=(), layout="standard"):
    """The cells whose names start with `prefix`."""
    names = jungle_env.load_layout(layout).cells
    return [cell for cell in names if cell.startswith(prefix) and cell not in but]


def coconuts(count):
    return [f"coconut:{position}" for position in range(count)]


def fountain(green=0, blue=0, pink=0, purple=0):
    heights = {"green": green, "blue": blue, "pink": pink, "purple": purple}
    return [f"fountain:{color}:{at}" for color, height in heights.items() for at in range(height)]
