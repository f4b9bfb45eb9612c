"""Writing decisions with the cost of each move, as JSON Lines for training language models."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from jungle_agents import win_chances
from jungle_agents.judges.chances import costs_of, judge_for_data_set, load_judge
from jungle_agents.text.prompt import checked_version, legal_moves, messages_for
from jungle_env import Game, JungleError, Positions
from jungle_env.errors import whole_number
from jungle_env.files.disk import GIVE_OVERWRITE, check_destination, replacing, user_path
from jungle_eval.data_sets.prompts_positions import (
    SPLIT_VERSION,
    TEST_ROWS,
    HeldOut,
    picked_positions,
    picking_judge,
)
from jungle_eval.runner.storage.folder import prepare_folder

FORMAT = 1
MAX_COUNT = 1_000_000
_DIGITS = 6


def write_prompts(
    out: Path,
    count: int,
    layout: str,
    players: int,
    seed: int,
    prompt_version: int,
    judge: str,
    overwrite: bool,
    progress: Callable[[int, int], None],
) -> tuple[dict[Path, int], str]:
    """Write both splits, and return the rows of each file and the name of the judge.

    Neither file appears before both are made.
    """
    game = Game(players, layout)
    count, seed = whole_number("count", count, 1, MAX_COUNT), whole_number("seed", seed, 0)
    checked_version(prompt_version)
    if (out := user_path(out)).exists() and not out.is_dir():
        raise JungleError(f"{out}: is a file; --out names the folder for the two splits")
    splits = {out / "test.jsonl": (TEST_ROWS, 0), out / "train.jsonl": (count, seed)}
    for path in splits:
        check_destination(path, overwrite, GIVE_OVERWRITE)
    name, judging = judge_for_data_set(judge, game)
    prepare_folder(out)
    done, held_out, picker = 0, HeldOut(), picking_judge(game)

    def rows(split: str, wanted: int, seed: int) -> Iterator[dict[str, Any]]:
        batches = picked_positions(game, load_judge(picker, game), split, wanted, seed, held_out)
        for states, chances in batches:
            if states and name != picker:
                chances = win_chances(Positions(states), judging)
            for state, row in zip(states, costs_of(chances).tolist(), strict=True):
                yield {
                    "format": FORMAT,
                    "split_version": SPLIT_VERSION,
                    "prompt_version": prompt_version,
                    "judge": name,
                    "prompt": messages_for(state, prompt_version),
                    "state": state.to_json(),
                    "moves": legal_moves(state),
                    "costs": [round(row[action], _DIGITS) for action in state.legal_actions()],
                }

    with ExitStack() as files:
        for path, (wanted, split_seed) in splits.items():
            scratch = files.enter_context(replacing(path, overwrite, GIVE_OVERWRITE))
            with scratch.open("w", encoding="utf-8", newline="\n") as file:
                for row in rows(path.stem, wanted, split_seed):
                    file.write(json.dumps(row) + "\n")
                    progress(done := done + 1, count + TEST_ROWS)
    return {path: wanted for path, (wanted, _) in splits.items()}, name
