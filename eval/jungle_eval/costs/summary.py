"""Turning a tally of costs into a `MistakeReport`."""

from itertools import zip_longest
from typing import Any

from jungle_agents.judges.accuracy import CANNOT_RANK, Accuracy, accuracy_of
from jungle_agents.loading.default_judge import find_judge
from jungle_agents.loading.kept_judges import judge_command, kept_paths, train_on_command
from jungle_agents.networks.weights_file import read_header
from jungle_env import Game
from jungle_env.internal import layouts_of
from jungle_env.kernels.schema import NONE
from jungle_env.layouts.family import spelled_seeds
from jungle_eval.costs.judge import Judge
from jungle_eval.costs.played_games import PlayedGamesJob
from jungle_eval.costs.recorded_games import RecordsJob
from jungle_eval.costs.rollouts import Check
from jungle_eval.costs.tally import Costly, CostTally
from jungle_eval.mistake_report import FORFEIT, Mistake, MistakeReport
from jungle_eval.overlaps import overlaps
from jungle_eval.reports.remarks import overlap_remarks
from jungle_eval.runner.bundles import Bundle
from jungle_eval.runner.entrants import Entrant, headers_of, teachers_of, weights_specs
from jungle_eval.runner.tally import language_model_fields
from jungle_eval.runner.versions import versions


def summarize(
    job: PlayedGamesJob | RecordsJob,
    tally: CostTally,
    command: str | None,
    rollouts: int,
    checks: list[Check] | None,
) -> MistakeReport:
    """Compute the report. `checks` has each of the costliest decisions' cost by rollouts."""
    game = job.judge.game
    layout, family = layouts_of(game), game.family
    (lost, low, high), (score, score_low, score_high) = tally.lost(), tally.score()
    per_decision, per_decision_low, per_decision_high = tally.lost_per_decision()
    judge, opponent_is_judge = job.judge.agent(), job.opponent_is_judge(tally)
    accuracy = accuracy_of(judge, game)
    by_phase, by_stage, decisions_by_phase, decisions_by_stage = tally.splits()
    # A resumed run may have given the agent its earlier label, which the records have.
    agent = job.agent_name if isinstance(job, RecordsJob) else job.plan.entrants[0].label
    return MistakeReport(
        agent=agent,
        judge=job.judge.entrant.label,
        exact=judge.is_exact,
        games=tally.games,
        lost=lost,
        low=low,
        high=high,
        by_phase=by_phase,
        by_stage=by_stage,
        decisions_by_phase=decisions_by_phase,
        decisions_by_stage=decisions_by_stage,
        costliest=tuple(
            _mistake(game, one, accuracy, check)
            for one, check in zip_longest(tally.costliest, checks or ())
        ),
        unfinished=tally.unfinished,
        left_out=tally.left_out,
        others=tuple(other for other in tally.names if other != agent),
        players=game.players,
        layout=layout.name,
        layout_fingerprint=layout.fingerprint,
        command=command,
        versions=dict(versions()),
        layout_document=(family.like if family else game.layout).to_dict(),
        forfeits=tally.forfeits,
        opponent_forfeits=tally.opponent_forfeits,
        layout_seeds=spelled_seeds(family.seeds) if family else None,
        score=score,
        score_low=score_low,
        score_high=score_high,
        intervals_by_phase={phase: tally.lost([phase])[1:] for phase in by_phase},
        judge_error=accuracy.error,
        threshold=accuracy.threshold,
        lost_in_mistakes=tally.lost_in_mistakes(),
        judge_cannot_rank=judge.name in CANNOT_RANK,
        opponent_is_judge=opponent_is_judge,
        rollouts=rollouts,
        lost_per_decision=per_decision,
        per_decision_low=per_decision_low,
        per_decision_high=per_decision_high,
        judge_command=_judge_command(job.judge, accuracy),
        explored=tally.explored,
        judged_seats=tally.seats.total(),
        **_origin(job, opponent_is_judge),
    )


def _judge_command(judge: Judge, accuracy: Accuracy) -> str | None:
    """Write the command for a better judge, if this one is in doubt and none is at hand."""
    if accuracy.error is not None and not accuracy.is_poor:
        return None
    game, states_accuracy = judge.game, judge.agent().measured is not None
    if not (kept := [path for path in kept_paths(game) if path.is_file()]):
        # A family's judge keeps its threshold, but not its error, on other layouts than its own.
        was_measured = states_accuracy or accuracy.threshold is not None
        return judge_command(game) if was_measured or find_judge(game) is None else None
    if not (states_accuracy and accuracy.is_poor):
        return None
    return train_on_command(game, read_header(kept[0]))


def _origin(job: PlayedGamesJob | RecordsJob, opponent_is_judge: bool) -> dict[str, Any]:
    """Collect the fields that say where the games came from."""
    judge = {"judge": _source(job.judge.entrant, job.judge.bundle)}
    if isinstance(job, RecordsJob):
        return {"records": job.file, "seed": None, "sources": judge}
    agent, opponent = map(_source, job.plan.entrants, job.bundles)
    # A judge is meant to know the layouts, so its overlap with them is no news.
    checked = job.plan.entrants[:1] if opponent_is_judge else job.plan.entrants
    return language_model_fields(job.plan, job.tally) | {
        "records": None,
        "seed": job.plan.seed,
        "sources": {"agent": agent, "opponent": opponent} | judge,
        "taught_by": teachers_of(job.plan.entrants),
        "overlap": tuple(overlap_remarks(overlaps(job.plan, headers_of(weights_specs(checked))))),
    }


def _mistake(game: Game, one: Costly, accuracy: Accuracy, check: Check | None) -> Mistake:
    played = FORFEIT if one.played == NONE else game.action_names[one.played]
    actions, position = (played, game.action_names[one.better]), one.state(game).to_json()
    chances = one.played_chance, one.better_chance
    is_mistake = played == FORFEIT or accuracy.is_mistake(-one.gain)
    return Mistake(
        one.game, one.agents, position, *actions, *chances, -one.gain, is_mistake, *check or ()
    )


def _source(entrant: Entrant, bundle: Bundle | None) -> str:
    digest = f", SHA-256 {bundle.sha256}" if bundle and bundle.sha256 else ""
    return (entrant.spec or "a Python object") + digest
