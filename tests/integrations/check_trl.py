"""Run by `make test-trl`. It downloads a model of 135 million weights."""

import json
import subprocess
import sys
from pathlib import Path

from safetensors.numpy import load_file

EXAMPLE = Path(__file__).parents[2] / "examples" / "trl_fine_tune.py"


def run(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def logged(folder, name):
    state = json.loads(next(folder.glob("checkpoint-*/trainer_state.json")).read_text())
    return [entry[name] for entry in state["log_history"] if name in entry]


def test_a_few_steps_teach_the_format_and_costs_then_move_the_weights(tmp_path):
    jungle = Path(sys.executable).with_name("jungle")
    run(jungle, "prompts", "--layout", "mini", "--count", 200, "--out", tmp_path)
    sizes = ["--sft-steps", 8, "--grpo-steps", 1, "--test-rows", 8]
    printed = run(EXAMPLE, "--data", tmp_path, "--out", tmp_path, *sizes)

    shares = [line.split()[:2] for line in printed.splitlines() if "% legal" in line]
    legal = {name.rstrip(":"): float(share.rstrip("%")) for name, share in shares}
    assert legal["random"] == legal["greedy"] == legal["board-blind"] == 100
    assert legal["untrained"] < min(legal["sft"], legal["grpo"])
    assert -1 < logged(tmp_path / "grpo", "rewards/move_reward/mean")[0] < 0
    before, after = (load_file(tmp_path / stage / "model.safetensors") for stage in ("sft", "grpo"))
    assert any((before[name] != after[name]).any() for name in before)
