"""The tables and sentences of a report of mistakes, for the terminal and the page alike."""

from dataclasses import dataclass
from typing import Any

from jungle_agents.judges.accuracy import Accuracy
from jungle_env import State
from jungle_env.internal import events_of, snapshot_of
from jungle_env.snapshot.events import JokerDecided
from jungle_env.words.log import describe
from jungle_env.words.names import DECISIONS, seat_names
from jungle_env.words.sentences import prompt, sentences_of
from jungle_eval.mistake_report import FORFEIT, Mistake, MistakeReport
from jungle_eval.reports.columns import Section, span
from jungle_eval.reports.move_marks import marks_of, role_faces
from jungle_eval.reports.remarks import fact_remarks, taught_remarks


@dataclass(frozen=True)
class Move:
    """An action in words, with its `marks` in the pictures and the `faces` that a joker takes."""

    role: str
    label: str
    words: str
    chance: str
    marks: tuple[str, ...] = ()
    faces: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lesson:
    """A mistake as it is shown."""

    title: str
    question: str
    moves: tuple[Move, Move]
    checks: list[str]
    state: State
    position: str
    owners: tuple[str, ...]


def headline(report: MistakeReport) -> str:
    games = f"{report.games:,} game{'s' * (report.games != 1)}"
    where = f"of {report.records}" if report.records else f"against {_opponent(report)}"
    seed = "" if report.seed is None else f", seed {report.seed}"
    setting = f"{report.players} players, {_kind_of_layout(report)} {report.layout}{seed}"
    return f"{report.agent} in {games} {where}: {setting}"


def verdict(report: MistakeReport) -> list[str]:
    """State the main figures in sentences, the most important first."""
    total = (
        f"{_points(report.lost)} points of win chance a game{_interval(report.low, report.high)}"
    )
    ends = _interval(report.per_decision_low, report.per_decision_high)
    each = f"{_points(report.lost_per_decision)} points of win chance a decision{ends}"
    per_game = f"{report.agent} gives away {total}."
    if _is_near_zero(report):
        is_within = report.lost >= -(report.judge_error or 0)
        where = "within the judge's error of" if is_within else "estimated below"
        per_game = f"The cost of {report.agent} is {where} zero: {total}."
    if report.forfeits or report.opponent_forfeits or report.explored:
        lead = f"{report.agent} gives away {each}."
        cause = (
            "Random moves replaced decisions" if report.explored else "Forfeits shortened the games"
        )
        reason = f"{cause}, so compare agents by that cost, not by a game's."
        return [lead, f"{reason} {per_game}", *_by_play(report)]
    return [per_game, f"That is {each}.", *_by_play(report)]


def _is_near_zero(report: MistakeReport) -> bool:
    """Tell whether the total is within the judge's error of zero, or is below zero."""
    return not report.exact and report.lost <= (report.judge_error or 0)


def _by_play(report: MistakeReport) -> list[str]:
    """State the score. Against the judge, its shortfall from an equal share checks the cost."""
    if report.score is None:
        return []
    interval = span(report.score_low, report.score_high, ".1%")
    score = f"It scores {report.score:.1%} in the same games ({interval})"
    if report.explored:
        return [f"{score}, with the random moves."]
    if not report.opponent_is_judge:
        return [f"{score}. Only a score against the judge can check the cost."]
    loss, low, high = _loss_by_play(report)
    return [
        f"{score}, so by play it loses {_points(loss)} points a game to the judge"
        f"{_interval(low, high)}. But for luck, a true cost equals that loss."
    ]


def _loss_by_play(report: MistakeReport) -> list[Any]:
    """Return how far the score lies below an equal share, with its confidence interval."""
    scores = report.score, report.score_high, report.score_low
    return [None if score is None else 1 / report.players - score for score in scores]


def _disagreement(report: MistakeReport) -> list[str]:
    """Warn if cost and loss by play differ by more than chance and the judge's error explain."""
    _, low, high = _loss_by_play(report)
    if not report.opponent_is_judge or report.unfinished:
        return []
    if report.low is None or report.high is None or None in (low, high):
        return []
    allowed = 0 if _is_poor(report) else report.judge_error or 0
    if max(low - report.high, report.low - high) <= allowed:
        return []
    return ["Warning: the cost and the loss by play disagree. Trust the loss by play."]


def _is_poor(report: MistakeReport) -> bool:
    return Accuracy(report.judge_error, report.threshold).is_poor


def _trust(report: MistakeReport) -> list[str]:
    """Say how far the judge can be trusted."""
    if report.exact:
        return [f"The judge is {report.judge}, whose win chances are exact."]
    error = "Its error here is unknown"
    if report.judge_error is not None:
        error = f"Its measured error is up to {100 * report.judge_error:.1f} points a game"
    found = [
        f"The judge is {report.judge}. An imperfect judge gives an estimate, which favours agents "
        f"like itself. {error}, and the intervals leave that out."
    ]
    if report.judge_cannot_rank:
        found.append(
            f"These totals cannot rank agents: {report.judge} charges for good moves that it "
            "would not make, so a stronger agent may get a higher cost."
        )
    elif _is_poor(report):
        found.append("This judge is poor, so take its costs as rough.")
    if command := report.judge_command:
        aim = (
            "To train it on more games"
            if " --resume " in command
            else "To make a judge for this game"
        )
        found.append(f"{aim}, run: {command}")
    if report.lost < 0:
        found.append(
            "No true cost is below zero. This judge's estimate is lowest for agents that play just "
            "like it."
        )
    if report.threshold is not None:
        rule = f"Only a move that costs over {100 * report.threshold:g} points is called a mistake."
        held = report.lost_in_mistakes
        if held is not None and 0 <= held < report.lost and not _is_near_zero(report):
            rule += (
                f" Mistakes hold {_points(held)} of the {_points(report.lost)} points, and the "
                "rest lies in close calls."
            )
        found.append(rule)
    return found


def remarks(report: MistakeReport) -> list[str]:
    """List the warnings and caveats of a report."""
    found = [*_disagreement(report), *_trust(report), *taught_remarks(report.taught_by)]
    found += report.overlap
    if report.low is None:
        found.append("The cost has no interval, because these games all had the same dice.")
    if report.forfeits:
        found.append(
            f"{report.agent} forfeited {report.forfeits:,} of the games by illegal moves. "
            "A forfeit gives away all the win chance that was left."
        )
    if report.opponent_forfeits:
        others = "Other agents" if len(report.others) > 1 else _opponent(report)
        found.append(
            f"{others} forfeited {report.opponent_forfeits:,} of the games by illegal moves. Those "
            f"count as far as they went, so {report.agent} had fewer decisions to get wrong."
        )
    if report.explored:
        found.append(
            f"Left out, as the random ones of --explore: {report.explored:,} of the moves."
        )
    if report.unfinished:
        found.append(
            f"Unfinished, and counted as far as they went: {report.unfinished:,} of the games."
        )
    if report.prompt_version is not None:
        found.append(f"{report.agent} has prompt version {report.prompt_version}.")
    found += fact_remarks(report.agent, report.facts)
    found += fact_remarks("The opponent", report.opponent_facts)
    if report.left_out:
        found.append(
            f"Left out, as games of other agents or of another kind: {report.left_out:,} of the "
            "file's records."
        )
    if report.records and report.others:
        names = ", ".join(report.others[:12]) + ", ..." * (len(report.others) > 12)
        found.append(f"The file also holds decisions of {names}. Choose one with --name.")
    return found


def shares(report: MistakeReport, costs: dict[str, float]) -> dict[str, float]:
    """Compute each part's share of the total, unless parts of both signs cancel out."""
    if report.lost <= 0 or _is_near_zero(report) or max(costs.values(), default=0) > report.lost:
        return {}
    return {part: cost / report.lost for part, cost in costs.items()}


def splits(report: MistakeReport) -> list[Section]:
    def section(
        title: str,
        note: str,
        name: str,
        costs: dict[str, float],
        decisions: dict[str, float],
        intervals: dict[str, tuple[float | None, float | None]],
    ) -> Section:
        columns = {
            name: [DECISIONS.get(part, part) for part in costs],
            "cost": [_points(cost) for cost in costs.values()],
            "95% interval": [
                _span(*intervals.get(part, (None, None))) for part in costs if intervals
            ],
            "share": [f"{share:z.0%}" for share in shares(report, costs).values()],
            "decisions": [f"{decisions.get(part, 0):.1f}" for part in costs],
        }
        header = [heading for heading, cells in columns.items() if cells]
        rows = [list(row) for row in zip(*filter(None, columns.values()), strict=True)]
        return Section(title, note, header, rows)

    return [
        section(
            "By kind of decision",
            "Points of win chance and decisions, for each game. A forced move is no decision.",
            "kind",
            report.by_phase,
            report.decisions_by_phase,
            report.intervals_by_phase,
        ),
        section(
            "By stage of the game",
            "The middle begins when any player has a third of the cells for a big star, and the "
            "late stage at two thirds.",
            "stage",
            report.by_stage,
            report.decisions_by_stage,
            {},
        ),
    ]


def lessons(report: MistakeReport) -> list[Lesson]:
    return [_lesson(report, rank, one) for rank, one in enumerate(report.costliest, start=1)]


def sources(report: MistakeReport) -> Section:
    prompts = {"agent": report.prompt_version, "opponent": report.opponent_prompt_version}
    rows = [
        ["command", report.command or "none: called from Python"],
        *map(list, report.sources.items()),
        *([f"{whose}'s prompt version", str(n)] for whose, n in prompts.items() if n is not None),
        [f"{_kind_of_layout(report)} fingerprint", report.layout_fingerprint],
        ["versions", ", ".join(f"{name} {number}" for name, number in report.versions.items())],
    ]
    return Section("To reproduce", "", ["setting", "value"], rows, names=2)


def _lesson(report: MistakeReport, rank: int, mistake: Mistake) -> Lesson:
    state = report.state(mistake)
    snapshot = snapshot_of(state)
    seats = seat_names(report.players)
    game = f"Game {mistake.game:,}" + f" on {state.game.layout.name}" * bool(report.layout_seeds)
    label = "Better" if mistake.is_mistake and not _is_refuted(mistake) else "The judge's choice"
    return Lesson(
        f"{rank}. {game}, round {state.round}: {_points(mistake.cost)} points",
        f"{report.agent}, in {seats[state.turn_player]}, {prompt(snapshot, 'a joker')}.",
        (
            _move("played", "Played", state, mistake.played, mistake.played_chance),
            _move("better", label, state, mistake.better, mistake.better_chance),
        ),
        _checks(report, mistake),
        state,
        describe(snapshot, names=seats),
        tuple(f"Seat {seat}: {name}" for seat, name in enumerate(mistake.agents, start=1)),
    )


def _is_refuted(mistake: Mistake) -> bool:
    return mistake.rollout_high is not None and mistake.rollout_high < 0


def _checks(report: MistakeReport, mistake: Mistake) -> list[str]:
    found = [] if mistake.is_mistake else ["This is too close for the judge to call a mistake."]
    if mistake.rollout_cost is not None:
        found.append(
            f"Played to the end {report.rollouts:,} times on the same dice, it cost "
            f"{_points(mistake.rollout_cost)} points"
            f"{_interval(mistake.rollout_low, mistake.rollout_high)}."
        )
    if _is_refuted(mistake):
        found.append("So in those games the move played did better than the judge's choice.")
    return found


def _move(role: str, label: str, state: State, action: str, chance: float) -> Move:
    if action == FORFEIT:
        return Move(role, label, "makes no legal move, and forfeits", f"win chance {chance:.1%}")
    event = events_of(state, step := state.game.action_id(action))[0]
    said = sentences_of(event, state.game.layout)[0]
    words = f"{said.text} and wins {said.wins}" if said.wins else said.text
    faces = role_faces(event.role) if isinstance(event, JokerDecided) and event.role else ()
    return Move(role, label, words, f"win chance {chance:.1%}", marks_of(state, step), faces)


def _kind_of_layout(report: MistakeReport) -> str:
    return "family" if report.layout_seeds else "layout"


def _opponent(report: MistakeReport) -> str:
    return report.others[0] if report.others else report.agent


def _points(chance: float) -> str:
    return f"{100 * chance:z.2f}"


def _span(low: float | None, high: float | None) -> str:
    low, high = (None if end is None else 100 * end for end in (low, high))
    return span(low, high, "z.2f")


def _interval(low: float | None, high: float | None) -> str:
    return "" if low is None and high is None else f" (95% interval: {_span(low, high)})"
