"""The insides of `Game` and `State`, for the rest of this project. They are not for users."""

from collections import deque
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from jungle_env.game import Game
from jungle_env.kernels.schema import Array
from jungle_env.layout import Layout
from jungle_env.layouts.family import LayoutFamily, difference, seed_count
from jungle_env.snapshot.data import Snapshot
from jungle_env.snapshot.events import Event, events_between
from jungle_env.state import State
from jungle_env.tables import Tables

action_number = State._action_number
is_legal = State._is_legal
illegal_action = State._refusal
# The game of a family on the shuffle that a seed gives, be it one of the family's seeds or not.
shuffled_game = Game._shuffled
# `Game.on` for a layout that is known to fit.
game_on_layout = Game._on
# These two are on the path of every step, where the call of a Python function shows.
tables_of: Callable[[Game | State], Tables] = attrgetter("_tables")
# The live struct that the kernels work on, as an array of one.
struct_of: Callable[[State], Array] = attrgetter("_records")

_latest_plain_games: deque[Game] = deque(maxlen=16)


class NamedLayout(NamedTuple):
    """A single layout, as far as a weights file knows it."""

    name: str
    fingerprint: str


def blank_states(game: Game, count: int) -> Array:
    """Allocate zeroed structs for the kernels to start games in."""
    return game._blank_records(count)


def state_of(game: Game, struct: Array) -> State:
    """Copy a batch's struct, given as an array of one, into a `State` of its layout's game."""
    state = State(game, struct).clone()
    if game.family:
        struct_of(state)["layout"] = 0
    return state


def fitted_game(made_for: Game | NamedLayout, game: Game) -> Game | str:
    """Return the game with which an agent made for one game plays another, or why it cannot.

    That is `game` itself, except that a family's agent sees a single layout with the family's
    observation. A reason follows the words "was made for" or "was trained on".
    """
    theirs = game.family
    if isinstance(made_for, Game):
        if made_for.players != game.players:
            return f"{made_for.players} players, not {game.players}"
        if ours := made_for.family:
            layout = theirs.like if theirs else game.layout
            if theirs and layout is ours.like:
                return game
            reason = difference(ours.like, layout)
            if theirs and not reason and made_for.observation_names != game.observation_names:
                reason = "has other places or kinds of prize to shuffle"
            if reason:
                outside = f"the layout {layout.name!r} is outside it"
                return f"the family {ours.name}, and {outside}: it {reason}"
            return game if theirs else made_for._on(layout)
    single = made_for.layout if isinstance(made_for, Game) else made_for
    if theirs:
        return (
            f"the single layout {single.name!r}, and cannot see which layout of the family "
            f"{theirs.name} it is on; train with --layout {theirs.name}"
        )
    if single.fingerprint != game.layout.fingerprint:
        return (
            f"layout {single.name!r} (fingerprint {single.fingerprint!r}), "
            f"not on {game.layout.name!r} ({game.layout.fingerprint!r})"
        )
    return game


def as_state_of(game: Game, state: State) -> State | None:
    """Return the position with this game's observation, or None if it is of another game."""
    theirs = state.game
    if theirs is game or (fitted := fitted_game(game, theirs)) is theirs:
        return state
    if theirs.family:  # A position is on one layout, whichever family it came from.
        fitted = fitted_game(game, plain_game(theirs.players, theirs.layout))
    return None if isinstance(fitted, str) else State(fitted, struct_of(state))


def plain_game(players: int, layout: Layout) -> Game:
    """Make `Game(players, layout)` for a checked layout, reusing the tables of its shuffles."""
    for game in tuple(_latest_plain_games):
        if game.players == players and not difference(game.layout, layout):
            return game if game.layout == layout else game._on(layout)
    _latest_plain_games.append(game := Game(players, layout))
    return game


def seed_in_family(game: Game, layout: Layout) -> int | None:
    """Return the seed by which a game's family has this layout, or None. Its name tells."""
    seed = tables_of(game).arranger.shuffler.seed_in(layout.name)
    if game.family is None or seed is None or seed not in game.family.seeds:
        return None
    return seed if shuffled_game(game, seed).layout.fingerprint == layout.fingerprint else None


def is_whole_family(game: Game) -> bool:
    """Whether it is a family's game for which no layout has been chosen."""
    return game._layout is None


def judged_layouts(game: Game) -> Layout | LayoutFamily:
    """Return the layouts that this game's judge is for. A family of one seed is one layout."""
    if game.family is None or seed_count(game.family) > 1:
        return layouts_of(game)
    return (shuffled_game(game, game.family.seeds[0]) if is_whole_family(game) else game).layout


def is_like(game: Game, other: Game) -> bool:
    """Whether both are of families whose agents can play each other's layouts."""
    return other.family is not None and fitted_game(game, other) is other


def snapshot_of(state: State) -> Snapshot:
    return state.__snapshot__()


def events_of(state: State, step: int) -> list[Event]:
    """List the events that a legal action or a face would lead to. The state is unchanged."""
    after = state.clone()
    after.apply(step)
    return events_between(snapshot_of(state), step, snapshot_of(after))


def layouts_of(game: Game) -> Layout | LayoutFamily:
    """Return the game's layout or family. Either has a `name` and a `fingerprint`."""
    return game._layouts
