"""The list of a file's games and the review of one game, as JSON."""

from bisect import bisect_left
from dataclasses import asdict

import numpy as np

from jungle_env import JungleError
from jungle_env.kernels.schema import NONE
from jungle_env.words import review as words
from jungle_eval.costs.account import Totals
from jungle_eval.costs.decisions import JudgedDecision
from jungle_play.session.choices import choice_of
from jungle_play.session.history import shown_name
from jungle_play.session.record_file import RecordFile, Result
from jungle_play.session.replay import Replay
from jungle_play.web.views import View

GAMES_ON_PAGE = 20


def file_view(file: RecordFile, first: int, agent: str, outcome: str) -> View:
    """List one page of the games that pass the filter, from game number `first` on.

    `agent` is a place in the file's list of agents, as a shown name may be cut short.
    """
    agents = {str(place): name for place, name in enumerate(file.agents)}
    if agent and agent not in agents:
        raise JungleError(f"{file.name}: has no agent number {agent!r:.80}")
    numbers = file.select(agents.get(agent), outcome or None)
    start = min(bisect_left(numbers, first), max(len(numbers) - 1, 0))
    stop = start + GAMES_ON_PAGE
    return {
        "name": file.name,
        "count": len(file),
        "damage": file.damage and f"{file.damage}. The list has the games before that point.",
        "page_size": GAMES_ON_PAGE,
        "games": [{"number": n} | _game_summary(file, n) for n in numbers[start:stop]],
        "agents": [shown_name(name) for name in file.agents],
        "matching": len(numbers),
        "skipped": start,
        "earlier": numbers[max(start - GAMES_ON_PAGE, 0)] if start else None,
        "later": numbers[stop] if stop < len(numbers) else None,
    }


def graph_view(replay: Replay) -> View:
    """List each frame's win probabilities: `chances` before its move, and `after` it."""
    account, positions = replay.review().account, replay.history.positions
    chances, after = (np.clip(one, 0, 1).tolist() for one in (account.chances, account.after))
    if replay.forfeited is not None:
        chances[-1] = after[-1]
    points = [
        {"frame": at, "round": positions[step].round, "chances": chances[at], "after": after[at]}
        for at, step in enumerate(replay.frames)
    ]
    return {"judge": replay.adviser.name, "points": points}


def review_view(replay: Replay) -> View:
    review, judge = replay.review(), replay.adviser.name
    costly = review.costly_decisions
    return {
        "judge": judge,
        "exact": review.is_exact,
        "verdict": replay.adviser.warning
        or words.verdict(
            len(costly), review.least_cost, judge, review.is_exact, review.is_measured
        ),
        "own_moves": words.played_by_judge(
            [replay.history.names[seat] for seat in replay.seats_of_judge]
        ),
        "notes": words.notes_on_totals(review.least_cost, review.is_exact, bool(replay.explored)),
        "costly": [_decision_view(replay, decision) for decision in costly],
    }


def reasons_view(replay: Replay, round_number: int) -> View:
    """Explain each change of the win probabilities in one round. A whole game would take long."""
    positions = replay.history.positions
    frames = [at for at, step in enumerate(replay.frames) if positions[step].round == round_number]
    return {"reasons": [{"frame": frame, "text": _reason(replay, frame)} for frame in frames]}


def totals_view(replay: Replay) -> View:
    """List each seat's `Totals` in points, rounded to one decimal so that they add up."""
    account, history = replay.review().account, replay.history
    totals = [account.totals(seat).in_thousandths() for seat in range(len(history.names))]
    return {
        "decided": history.state.is_terminal or replay.forfeited is not None,
        "seats": [Totals(*(part / 10 for part in parts))._asdict() for parts in totals],
    }


def _reason(replay: Replay, frame: int) -> str:
    review, names = replay.review(), replay.history.names
    account, state = review.account, replay.history.positions[replay.frames[frame]]
    sentences = [
        words.effect_in_words("fountain roll" if is_fountain else "roll", seat, luck, names)
        for seat, is_fountain, _, luck in account.rolls(frame)
    ]
    decision, effect = account.decisions[frame], account.effects[frame]
    if decision and decision.played == NONE:
        sentences.append(words.effect_in_words("forfeit", decision.seat, effect, names))
    elif decision and effect[decision.seat] <= -words.NOTHING and not account.is_small[frame]:
        sentences.append(words.effect_in_words("move", decision.seat, effect, names))
    elif decision and replay.adviser.warning:
        sentences.append(words.UNJUDGED_MOVE)
    elif replay.frames[frame] in replay.explored:
        sentences.append(words.EXPLORED_MOVE)
    elif frame < len(replay.frames) - 1:
        sentences.append(words.blameless_move(decision.cost if decision else None, review.is_exact))
    sentences.append(
        words.unexplained_in_words(state.turn_player, account.unexplained(frame), names)
    )
    return " ".join(filter(None, sentences))


def _game_summary(file: RecordFile, number: int) -> View:
    try:
        record = file.record(number)
    except JungleError as error:
        return {"error": str(error)}
    result = Result(record.agents, record.stars, record.finished, record.forfeited)
    return {
        "names": [shown_name(name) for name in record.agents],
        "stars": record.stars,
        "finished": record.finished,
        "winners": result.leaders if result.is_decided else [],
        "leaders": result.leaders,
    } | ({} if record.forfeited is None else {"forfeited": record.forfeited})


def _decision_view(replay: Replay, decision: JudgedDecision) -> View:
    state, chances = replay.history.positions[decision.step], decision.chances
    better = choice_of(state, decision.best)
    return {
        "frame": bisect_left(replay.frames, decision.step),
        "round": state.round,
        "seat": decision.seat,
        "cost": decision.cost,
        "cost_in_words": words.cost_in_words(decision.cost),
        "better": asdict(better),
        "advice": words.advice(
            better.label,
            chances.get(decision.played, 0),
            chances[decision.best],
            replay.review().is_exact,
        ),
    }
