"""Refusing bad settings before a run claims its folder."""

import torch

from jungle_agents.kernels.dense import MAX_WIDTH
from jungle_env import Game, JungleError
from jungle_env.errors import whole_number
from jungle_eval.schedule.plan import MAX_GAMES
from jungle_eval.schedule.protocol import protocol_match
from jungle_train.runs.settings import RunSettings, flag


def check_run_settings(settings: RunSettings) -> list[Game]:
    """Returns the game of each distinct number of players."""
    whole_number("--seed", settings.seed, 0)
    torch.set_num_threads(whole_number("--threads", settings.threads, 1, 1024))
    for name in ("evaluations", "evaluation_games", "final_games"):
        whole_number(flag(name), getattr(settings, name), 1, MAX_GAMES)
    if not settings.players:
        raise JungleError("--players needs at least one count")
    games = [Game(players, settings.layout) for players in dict.fromkeys(settings.players)]
    if settings.protocol is not None:
        count = games[0].players
        plan = protocol_match(
            settings.protocol, "random", "greedy", count, settings.evaluation_games
        )
        if plan.game != games[0]:
            raise JungleError(f"--protocol plays on layout {plan.game.layout.name!r} alone")
    return games


def check_fractions(settings: RunSettings, *names: str) -> None:
    for name in names:
        if not 0 <= (value := getattr(settings, name)) <= 1:
            raise JungleError(f"{flag(name)} must be from 0 to 1, not {value}")


def check_hidden(widths: tuple[int, ...]) -> None:
    for width in widths or (0,):
        whole_number("each of --hidden", width, 1, MAX_WIDTH)


def checked_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        probe = torch.zeros(1, device=name)
        probe.cpu()  # Some devices, such as meta, hold no numbers.
        return probe.device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0][:200]
        raise JungleError(f"--device {name} cannot be used: {reason}") from None
