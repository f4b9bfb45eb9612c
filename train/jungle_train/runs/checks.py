"""Refusing bad settings before a run claims its folder."""

import sys
from itertools import pairwise

import torch

from jungle_agents.kernels.dense import MAX_WIDTH
from jungle_agents.networks.weights_file import MAX_FILE_BYTES
from jungle_env import Game, JungleError
from jungle_env.errors import printable, whole_number
from jungle_env.layout import MAX_PLAYERS
from jungle_eval.runner.plan import MAX_GAMES
from jungle_eval.tournaments.protocol import check_training_game, protocol_match, training_overlap
from jungle_train.runs.settings import RunSettings, flag


def check_run_settings(settings: RunSettings) -> list[Game]:
    """Check the shared settings, and return a game for each distinct number of players."""
    whole_number("--seed", settings.seed, 0)
    torch.set_num_threads(whole_number("--threads", settings.threads, 1, 1024))
    for name in ("evaluations", "evaluation_games", "final_games"):
        whole_number(flag(name), getattr(settings, name), 1, MAX_GAMES)
    if not settings.players:
        raise JungleError("--players needs at least one count")
    games = [Game(players, settings.layout) for players in dict.fromkeys(settings.players)]
    # Two blocks of games are the fewest that give an interval.
    whole_number("--judged-games", settings.judged_games, 2 * MAX_PLAYERS, 10_000)
    if settings.protocol is not None:
        count = games[0].players
        protocol_match(settings.protocol, "random", "greedy", count, settings.evaluation_games)
        check_training_game(settings.protocol, games[0])
        for remark in training_overlap(settings.protocol, games[0], settings.evaluation_games):
            print(printable(remark), file=sys.stderr)
    return games


def check_fractions(settings: RunSettings, *names: str) -> None:
    for name in names:
        if not 0 <= (value := getattr(settings, name)) <= 1:
            raise JungleError(f"{flag(name)} must be from 0 to 1, not {value}")


def check_hidden(widths: tuple[int, ...], name: str = "--hidden") -> None:
    for width in widths or (0,):
        whole_number(f"each of {name}", width, 1, MAX_WIDTH)
    sizes = MAX_WIDTH, *widths, MAX_WIDTH
    if sum(4 * (inputs + 1) * outputs for inputs, outputs in pairwise(sizes)) > MAX_FILE_BYTES:
        raise JungleError(f"{name} is too large for a weights file of {MAX_FILE_BYTES >> 20} MiB")
