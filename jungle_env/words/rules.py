"""The rules of a layout for someone who has never played, whole or one decision at a time."""

from jungle_env.layout import COLORS, Layout, big_star_heights, symbol_color
from jungle_env.snapshot.data import Snapshot
from jungle_env.words.names import CATEGORIES, counted, pairs_in_words

_COLOR = (
    "Choose one colour. You take its dice, and any jokers you want, and cross all that they allow."
)
_JOKER = (
    "A joker stands for any symbol of the colour that you chose, and in pink for two halves. "
    "You may leave it if you can do without it."
)
_REROLL = (
    "If the player who rolled can use no colour, they may roll all five dice again, once. "
    "Anyone else who can use no colour misses the turn."
)
_BONUS = (
    "A bonus is a free cross that needs no dice. You take it after the crosses from your dice or "
    "give it up: it cannot be kept for later."
)
_GIFTS = {
    "green": "A green bonus crosses any flower.",
    "blue": "A blue bonus crosses the next cell of any fountain column.",
    "pink": "A pink bonus crosses the next coconut.",
    "purple": "A purple bonus crosses bunches of up to its number of bananas in all.",
}

# Explains the word on a drawn sheet.
ACTIVE = "The sheet marked “active” is that of the player who rolled in this round."

# What the page shows as it happens, and a reader of text alone has to be told.
FINE_POINTS = (
    "A die is spent only if it is used for a cross or rolled for the fountain. Jokers that you "
    "take are used before your other dice. A joker that you leave or do not use stays on the "
    "table. Only the player who rolled takes dice away from the others.",
    "Bonuses are taken in the order green, blue, pink, purple, and a bonus can win further "
    "prizes. Two purple bonuses are never added together.",
    'A prize on a line "with next row" is for the flower of that number in the row above the '
    'line and in the row below it. One on the line "in all four" is for that cell of every '
    "fountain column.",
)


def rules(layout: Layout) -> dict[str, list[str]]:
    """Write all the rules, as paragraphs under their headings."""
    return {
        "The aim": [
            "Cross cells on your sheet to win stars. The most stars win, and equal scores share "
            "the win."
        ],
        "A round": [
            "One player rolls the five dice and takes a turn. The dice that they spend leave the "
            "table. Each of the others then takes a turn with the same dice that are left, and "
            "the next seat rolls.",
            _COLOR + " You must choose a colour if you can use one.",
            _JOKER,
            _REROLL,
        ],
        **{category_title(color): [_category_rule(layout, color)] for color in COLORS},
        "Stars and bonuses": [
            "A star or a bonus on the sheet is yours once its cells are crossed: the two flowers "
            "around it, its fountain cell or row, its coconut, or its whole crate.",
            " ".join([_BONUS, *_GIFTS.values()]),
        ],
        "The end": [
            "You win a big star by crossing "
            + ", or ".join(big_star_goal(layout, color) for color in COLORS)
            + ". It counts as one star.",
            "The game ends with the round in which someone wins a big star."
            if layout.finish_round
            else "If the player who rolled wins a big star, the game ends with that round. If "
            "only another player does, it ends right after their turn.",
        ],
    }


def dice_faces(layout: Layout) -> list[str]:
    """List the faces of each die, for a reader who cannot pick it up."""
    return [f"Die {die}: {', '.join(faces)}." for die, faces in enumerate(layout.dice)]


def explanation(snapshot: Snapshot) -> list[str]:
    """Write the rules behind the decision that is being asked, as paragraphs."""
    if snapshot.bonus:
        return [_BONUS, _GIFTS[snapshot.bonus.partition(":")[0]]]
    if snapshot.phase == "reroll":
        return [_REROLL]
    if snapshot.color is None or snapshot.phase == "color":
        others = (
            "The other players get the dice that you do not spend."
            if snapshot.turn_player == snapshot.active_player
            else "These dice were left by the player who rolled, and your choice takes none away."
        )
        return [f"{_COLOR} {others} Crosses win stars, and the most stars win."]
    category = _category_rule(snapshot.layout, snapshot.color)
    return [_JOKER, category] if snapshot.phase == "joker" else [category]


def why_unusable(snapshot: Snapshot, color: str) -> str:
    """Say why the player in turn cannot choose a colour."""
    layout, crossed = snapshot.layout, set(snapshot.sheets[snapshot.turn_player])
    own = [face for face in snapshot.table if face and symbol_color(face) == color]
    jokers = snapshot.table.count("joker")
    if crossed.issuperset(layout.cells_by_color[color]):
        return "You have crossed all of its cells."
    if not own and not jokers:
        return f"There is no {color} die and no joker."
    if color == "purple":
        smallest = min(
            size
            for number, crate in enumerate(layout.crates)
            for at, size in enumerate(crate.bunches)
            if f"banana:{number}:{at}" not in crossed
        )
        return (
            f"Your smallest open bunch takes {counted(smallest, 'banana')}, "
            f"and the dice give {len(own) + jokers}."
        )
    if color == "pink":
        return "No two halves here make a coconut."
    for family in ("butterfly", "flower"):
        if not jokers and not any(face.startswith(family) for face in own):
            return f"A cross takes a butterfly and a flower, and there is no {family}."
    return "The dice give no open flower both its butterfly and its flower."


def category_title(color: str) -> str:
    """Return a category's heading, such as `Green: flowers`."""
    return f"{color.capitalize()}: {CATEGORIES[color]}"


def big_star_goal(layout: Layout, color: str) -> str:
    """Say what must be crossed for a colour's big star."""
    if color != "blue":
        return f"all the {CATEGORIES[color]}"
    heights = big_star_heights(layout)
    shorter = " (or the top of a shorter one)" if min(heights) < max(heights) else ""
    return f"cell {max(heights)} of all four fountain columns{shorter}"


def coconut_rule(layout: Layout) -> str:
    return f"To make a coconut you need {pairs_in_words(layout)}."


def _category_rule(layout: Layout, color: str) -> str:
    jokers = "any colour" if layout.wild_fountain_jokers else "nothing"
    return {
        "green": "To cross a flower you need a die that shows that flower, and the butterfly of "
        "its row. A flower die serves once, but one butterfly can serve several flowers.",
        "blue": "Your elephants are rolled again, and only the colours of that roll count. Choose "
        "one column, and cross a cell from the bottom up for each die of its colour. A joker in "
        f"that roll counts for {jokers}.",
        "pink": f"{coconut_rule(layout)} Each pair crosses the next coconut in order.",
        "purple": "A bunch takes as many bananas as it shows, all in one turn. Cross bunches in "
        "any order, for as long as your bananas last. A full crate wins its prize.",
    }[color]
