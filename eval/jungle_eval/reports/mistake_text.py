"""The tables and sentences of a report of mistakes, for the terminal and the page alike."""

from dataclasses import dataclass
from typing import cast

from jungle_env import State
from jungle_env.internal import events_of, snapshot_of
from jungle_env.snapshot import Crossed
from jungle_env.words.log import describe
from jungle_env.words.names import DECISIONS
from jungle_env.words.sentences import prompt, sentences_of
from jungle_eval.mistake_report import FORFEIT, Mistake, MistakeReport
from jungle_eval.reports.columns import Section, span
from jungle_eval.reports.remarks import fact_remarks


@dataclass(frozen=True)
class Move:
    """An action in words, with the cells that it crosses."""

    role: str
    label: str
    words: str
    chance: str
    cells: tuple[str, ...]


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


def verdict(report: MistakeReport) -> str:
    cost = (
        f"{report.agent} gives away {_points(report.lost)} points of win chance a game "
        f"(95% interval: {_span(report.low, report.high)})."
    )
    if report.score is None:
        return cost
    interval = span(report.score_low, report.score_high, ".1%")
    return f"{cost} It scores {report.score:.1%} in the same games ({interval})."


def _trust(report: MistakeReport) -> list[str]:
    """What is known of the judge."""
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
    if report.lost < 0:
        found.append(
            "A total below zero is within that error: this judge's estimate is lowest for agents "
            "that play just like it."
        )
    elif report.threshold is not None and report.lost_in_mistakes is not None:
        found.append(
            f"Only a move that costs over {100 * report.threshold:g} points is called a mistake. "
            f"Mistakes hold {_points(report.lost_in_mistakes)} of the {_points(report.lost)} "
            "points, and the rest lies in close calls."
        )
    return found


def _disagreement(report: MistakeReport) -> list[str]:
    """Against the judge, the cost should be what the agent scores below an equal share."""
    ends = report.low, report.high, report.score_low, report.score_high
    if not report.opponent_is_judge or report.score is None or None in ends:
        return []
    low, high, score_low, score_high = cast(tuple[float, ...], ends)
    share = 1 / report.players
    if share - score_high <= high and low <= share - score_low:
        return []
    return [
        f"Warning: the cost and the score disagree. Against the judge itself, the cost should be "
        f"what {report.agent} scores below {share:.1%}, which is {_points(share - report.score)} "
        f"points ({_span(share - score_high, share - score_low)}). Trust the score."
    ]


def remarks(report: MistakeReport) -> list[str]:
    """What a reader must not miss."""
    found = [*_disagreement(report), *_trust(report), *report.overlap]
    if report.low is None:
        found.append("There is no interval, because these games all had the same dice.")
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


def splits(report: MistakeReport) -> list[Section]:
    def section(
        title: str,
        note: str,
        name: str,
        costs: dict[str, float],
        decisions: dict[str, float],
        intervals: dict[str, tuple[float | None, float | None]],
    ) -> Section:
        header = [name, "cost", *["95% interval"] * bool(intervals), "share", "decisions"]
        rows = [
            [
                DECISIONS.get(part, part),
                _points(cost),
                *([_span(*intervals.get(part, (None, None)))] if intervals else []),
                f"{cost / (report.lost or 1):.0%}",
                f"{decisions.get(part, 0):.1f}",
            ]
            for part, cost in costs.items()
        ]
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
    seats = [f"seat {seat}" for seat in range(1, report.players + 1)]
    game = f"Game {mistake.game:,}" + f" on {state.game.layout.name}" * bool(report.layout_seeds)
    label = "Better" if mistake.is_mistake else "The judge's choice"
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


def _checks(report: MistakeReport, mistake: Mistake) -> list[str]:
    found = [] if mistake.is_mistake else ["This is too close for the judge to call a mistake."]
    if mistake.rollout_cost is not None:
        found.append(
            f"Played to the end {report.rollouts:,} times on the same dice, it cost "
            f"{_points(mistake.rollout_cost)} points "
            f"(95% interval: {_span(mistake.rollout_low, mistake.rollout_high)})."
        )
    return found


def _move(role: str, label: str, state: State, action: str, chance: float) -> Move:
    if action == FORFEIT:
        return Move(
            role, label, "makes no legal move, and forfeits", f"win chance {chance:.1%}", ()
        )
    event = events_of(state, state.game.action_id(action))[0]
    said = sentences_of(event, state.game.layout)[0]
    words = f"{said.text} and wins {said.wins}" if said.wins else said.text
    cells = event.cells if isinstance(event, Crossed) else ()
    return Move(role, label, words, f"win chance {chance:.1%}", cells)


def _kind_of_layout(report: MistakeReport) -> str:
    return "family" if report.layout_seeds else "layout"


def _opponent(report: MistakeReport) -> str:
    return report.others[0] if report.others else report.agent


def _points(chance: float) -> str:
    return f"{100 * chance:.2f}"


def _span(low: float | None, high: float | None) -> str:
    low, high = (None if end is None else 100 * end for end in (low, high))
    return span(low, high, ".2f")
