"""A run of masked PPO, from its settings to its closing table."""

from contextlib import chdir
from pathlib import Path

from jungle_env import JungleError
from jungle_env.errors import whole_number
from jungle_train.ppo.learner import PpoLearner
from jungle_train.ppo.settings import LEARNER, SELF, PpoSettings
from jungle_train.runs import checks
from jungle_train.runs.run import Callback, run_learner
from jungle_train.runs.settings import flag


def train(settings: PpoSettings, callback: Callback | None = None) -> Path:
    games = checks.check_run_settings(settings)
    _check(settings)
    with chdir("."):  # The run's paths are relative, and an opponent may change the folder.
        learner = PpoLearner(settings, games)
    others = [name for name in settings.opponents if name.strip().lower() not in (LEARNER, SELF)]
    return run_learner(settings, games, learner, callback, others)


def _check(settings: PpoSettings) -> None:
    for name in ("steps", "rollout_steps", "epochs", "pool_size", "snapshot_steps"):
        whole_number(flag(name), getattr(settings, name), 1)
    whole_number("--envs", settings.envs, len(settings.players), 2**24)
    whole_number("--minibatch", settings.minibatch, 2)
    whole_number("--teacher-reuse", settings.teacher_reuse, 1, 1024)
    whole_number("--warm-up", settings.warm_up, 0)
    checks.check_fractions(
        settings,
        "learning_rate",
        "weight_decay",
        "decay",
        "gamma",
        "gae_lambda",
        "clip_range",
        "entropy_bonus",
    )
    for name in ("value_weight", "teacher_weight"):
        if not 0 <= (weight := getattr(settings, name)) <= 1000:
            raise JungleError(f"{flag(name)} must be from 0 to 1,000, not {weight}")
    if settings.teacher is None and settings.teacher_signal != PpoSettings.teacher_signal:
        raise JungleError("--teacher-signal needs a teacher: add --teacher judge")
    checks.check_hidden(settings.hidden)
    if not settings.opponents:
        raise JungleError("--opponents must name at least one agent")
    if settings.network and settings.envs * settings.rollout_steps < 2:
        raise JungleError("a --network learns from two steps or more at a time; raise --envs")
    if settings.network and SELF in (name.strip().lower() for name in settings.opponents):
        raise JungleError(
            f"the snapshots of {SELF!r} cannot hold a --network; for self-play, name {LEARNER!r}"
        )
