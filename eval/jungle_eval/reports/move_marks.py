"""What stands for a move in the pictures of its position."""

from jungle_env import State
from jungle_env.internal import events_of
from jungle_env.snapshot.events import ColorChosen, Crossed, JokerDecided, RerollDecided

LEAVE_JOKER = "joker:leave"


def marks_of(state: State, action: int) -> tuple[str, ...]:
    """List the CSS selectors of the shapes that a move takes, crosses, keeps or gives up."""
    match events_of(state, action)[0]:
        case Crossed(seat=seat, cells=cells):
            return tuple(f"[data-seat='{seat}'][data-cell='{cell}'] .hit" for cell in cells)
        case ColorChosen():
            dice = color_dice(state, action)
        case JokerDecided(die=die):
            dice = (die,)
        case RerollDecided(again=True):
            dice = tuple(range(len(state.table)))
        case RerollDecided():
            return ("[data-part='table']",)
        case _:
            return ("[data-part='bonus']",)
    return tuple(f"[data-die='{die}'] .hit" for die in dice)


def color_dice(state: State, action: int) -> tuple[int, ...]:
    """List the dice of a colour, and the jokers too if it cannot be played without one."""
    after, leave = state.clone(), state.game.action_id(LEAVE_JOKER)
    after.apply(action)
    dice = {token.die for token in after.hand} | set(after.spent)
    while after.phase == "joker":
        if leave not in after.legal_actions():
            dice |= {die for die, face in enumerate(state.table) if face == "joker"}
            break
        after.apply(leave)
    return tuple(sorted(dice))


def role_faces(role: str) -> tuple[str, ...]:
    """List the faces that a joker stands for. Only in pink can they be two."""
    first, _, second = role.partition("+")
    return (first, f"coconut:{second}") if second else (first,)
