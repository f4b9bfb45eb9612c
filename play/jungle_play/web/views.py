"""All that the page shows, as JSON. The page itself knows no rules."""

from dataclasses import asdict
from typing import Any

from jungle_env import Layout
from jungle_env.drawing.sheet import draw_sheet
from jungle_env.drawing.table import draw_symbols, draw_table
from jungle_env.internal import snapshot_of
from jungle_env.words.ending import forfeit_status, last_round, score_parts, what_ended
from jungle_env.words.names import symbol_in_words
from jungle_env.words.rules import ACTIVE, category_title, explanation, rules
from jungle_play.session.catalog import FIRST_OPPONENT, PLAYER_COUNTS, Catalog
from jungle_play.session.choices import choice_of, choices_in, unusable_colors
from jungle_play.session.history import History, Turn
from jungle_play.session.match import MAX_NAME, Match
from jungle_play.session.record_file import MAX_FILE_BYTES, TOO_LARGE
from jungle_play.session.replay import Replay

View = dict[str, Any]


def catalog_view(catalog: Catalog) -> View:
    layouts: list[View] = []
    descriptions: dict[str, str] = {}
    for name, layout in catalog.layouts.items():
        agents = {count: catalog.agents(catalog.game(name, count)) for count in PLAYER_COUNTS}
        layouts.append({"name": name, "agents": agents, "rules": rules(layout)})
        descriptions |= {one: catalog.description(one) for some in agents.values() for one in some}
    return {
        "layouts": layouts,
        "descriptions": descriptions,
        "first_opponent": FIRST_OPPONENT,
        "limits": {"name": MAX_NAME, "upload": MAX_FILE_BYTES},
        "too_large": TOO_LARGE,
    }


def match_summary(match: Match) -> View:
    history = match.history
    return {
        "names": history.names,
        "round": history.state.round,
        "over": not match.is_waiting,
        "stars": history.state.stars,
        "layout": match.layout,
        "started": match.started.isoformat(timespec="seconds"),
        "headline": match.stopped or history.status(),
    }


def match_view(match: Match) -> View:
    history, state = match.history, match.history.state
    choices = [
        asdict(choice)
        | {"icon": draw_symbols(state.game.layout, choice.symbols) if choice.symbols else None}
        for choice in (choices_in(state) if match.is_waiting else ())
    ]
    featured = state.current_player if match.is_waiting else None
    snapshot = snapshot_of(state)
    unusable = [
        {"color": color, "label": category_title(color), "reason": reason}
        for color, reason in (unusable_colors(state) if match.is_waiting else {}).items()
    ]
    scores = [
        [part._asdict() for part in score_parts(snapshot, seat)] for seat in range(snapshot.players)
    ]
    return _position_view(history, match.first_new_step, len(history.steps)) | {
        "version": match.version,
        "choices": choices,
        "unusable": unusable,
        "empty_turns": [_turn_view(turn, is_new=True) for turn in match.empty_turns],
        "explanation": explanation(snapshot) if match.is_waiting else [],
        "rules": rules(snapshot.layout),
        "ending": what_ended(snapshot, history.names) if state.is_terminal else None,
        "scores": scores,
        "featured": featured,
        "stopped": match.stopped,
        "can_undo": match.can_undo,
        "setup": {"layout": match.layout, "seats": [asdict(seat) for seat in match.seats]},
    }


def frame_view(replay: Replay, frame: int) -> View:
    frame = min(frame, len(replay.frames) - 1)
    history, step = replay.history, replay.frames[frame]
    view = _position_view(history, replay.frames[frame - 1] if frame else 0, step)
    played = None
    if step < len(history.steps):
        played = asdict(choice_of(history.positions[step], history.steps[step]))
    elif replay.forfeited is not None:
        view["headline"] = forfeit_status(history.names[replay.forfeited])
    rounds = [history.positions[step].round for step in replay.frames]
    return view | {"frame": frame, "rounds": rounds, "played": played}


def _position_view(history: History, first_new_step: int, step: int) -> View:
    state = history.positions[step]
    layout = state.game.layout
    seats = [
        {
            "name": name,
            "stars": state.stars[seat],
            "sheet": draw_sheet(state, seat, history.sheet_names[seat]),
            "new_crosses": history.crosses(seat, first_new_step, step),
        }
        for seat, name in enumerate(history.names)
    ]
    turns, new_turns = history.turns(0, step), len(history.turns(first_new_step, step))
    first_new = len(turns) - new_turns
    return {
        "round": state.round,
        "headline": history.status(step),
        "over": state.is_terminal,
        "active": ACTIVE,
        "last_round": last_round(snapshot_of(state), history.names),
        "mover": state.current_player,
        "table": draw_table(state),
        "seats": seats,
        "log": [_turn_view(turn, at >= first_new) for at, turn in enumerate(turns)],
        "faces": _face_icons(layout),
    }


def _turn_view(turn: Turn, is_new: bool) -> View:
    events = [{"text": text, "faces": faces, "wins": wins} for text, faces, wins in turn.sentences]
    return {"round": turn.round, "seat": turn.seat, "new": is_new, "events": events}


def _face_icons(layout: Layout) -> View:
    return {
        face: {"icon": draw_symbols(layout, [face]), "words": symbol_in_words(face)}
        for face in sorted({face for die in layout.dice for face in die})
    }
