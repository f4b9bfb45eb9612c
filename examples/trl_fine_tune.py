"""Fine-tune a small language model on `mini` with TRL, where every answer has an exact cost.

It first imitates the best moves, as it cannot yet keep the format. Then GRPO pays it minus what
each answer gives away. The model of each stage is scored on the fixed test split, beside the
bots and a baseline that never sees the board:

    pip install ".[trl]"
    jungle prompts --layout mini --count 4000 --out data
    python examples/trl_fine_tune.py --data data

After a stop, the same command goes on from the last checkpoint in `--out`.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import tyro
from datasets import load_dataset
from scipy import stats
from transformers import AutoModelForCausalLM, pipeline
from transformers.trainer_utils import get_last_checkpoint
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import jungle_agents
import jungle_env

GAME = jungle_env.Game(players=2, layout="mini")
ANSWER_TOKENS = 16  # Enough for "Move:" and the longest name.


@dataclass
class Settings:
    data: Path  # The folder that `jungle prompts --layout mini` wrote.
    out: Path = Path("runs/trl")
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    seed: int = 0
    bf16: bool = False  # Much faster on a GPU, or on a CPU that computes in bfloat16.
    layers: int = 8  # Only the last so many learn, which on a CPU doubles the examples in an hour.
    sft_steps: int = 48  # Of 8 positions each.
    grpo_steps: int = 24  # Of 4 positions each, with 4 answers to each.
    test_rows: int = 1000  # Fewer are quicker, but do not compare with published scores.


def imitate(settings, rows):
    def with_best_move(row):
        best = row["moves"][np.argmin(row["costs"])]
        return {"completion": [{"role": "assistant", "content": f"Move: {best}"}]}

    config = SFTConfig(
        **shared_config(settings, "sft"),
        max_steps=settings.sft_steps,
        learning_rate=5e-4,
        warmup_steps=5,
        gradient_accumulation_steps=4,
    )
    model = load_model(settings.model, settings.layers)
    return train(SFTTrainer(model, config, train_dataset=rows.map(with_best_move)))


def reinforce(settings, rows, start):
    config = GRPOConfig(
        **shared_config(settings, "grpo"),
        max_steps=settings.grpo_steps,
        learning_rate=3e-5,
        gradient_accumulation_steps=8,
        num_generations=4,
        max_completion_length=ANSWER_TOKENS,
        scale_rewards="none",  # Costs are in one unit, so a large one should teach more.
    )
    model = load_model(start, settings.layers)
    return train(GRPOTrainer(model, jungle_agents.move_reward, config, train_dataset=rows))


def shared_config(settings, stage):
    return {
        "output_dir": settings.out / stage,
        "seed": settings.seed,
        "per_device_train_batch_size": 2,
        "bf16": settings.bf16,
        "use_cpu": not torch.accelerator.is_available(),
        "activation_checkpointing": False,
        "dataloader_pin_memory": False,
        "logging_steps": 1,
        "save_steps": 8,
        "save_total_limit": 1,
    }


def load_model(name, layers):
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
    model.model.layers[-layers:].requires_grad_(True)
    return model


def train(trainer):
    """Returns the folder of the trained model."""
    folder = str(trainer.args.output_dir)
    if not Path(folder, "config.json").exists():
        trainer.train(resume_from_checkpoint=get_last_checkpoint(folder))
        trainer.save_model()
    return folder


def answers_of(model, rows, file, bf16):
    """The likeliest answer to each row. They are kept, as they take long on a CPU."""
    if not file.exists():
        generate = pipeline("text-generation", model, dtype="bfloat16" if bf16 else "float32")
        chats = generate(
            list(rows["prompt"]), max_new_tokens=ANSWER_TOKENS, do_sample=False, batch_size=8
        )
        file.write_text(json.dumps([chat[0]["generated_text"][-1]["content"] for chat in chats]))
    return json.loads(file.read_text())


def blind_answers(train_rows, rows):
    """Answer without seeing the board: with the legal name that cost least on average in training.

    Only what a model saves beyond this shows that it reads the position.
    """
    seen = defaultdict(list)
    for moves, costs in zip(train_rows["moves"], train_rows["costs"], strict=True):
        for move, cost in zip(moves, costs, strict=True):
            seen[move].append(cost)
    means = defaultdict(lambda: np.inf, {move: np.mean(costs) for move, costs in seen.items()})
    return [f"Move: {min(moves, key=means.__getitem__)}" for moves in rows["moves"]]


def report(name, answers, rows):
    """An answer without a legal move costs a whole win, which is 100 points."""
    costs = -100 * np.array(jungle_agents.move_reward(answers, rows["moves"], rows["costs"]))
    legal = sum(
        jungle_agents.read_move(answer, state, strict=True) is not None
        for answer, state in zip(answers, states_of(rows), strict=True)
    )
    low, high = stats.binomtest(legal, len(rows)).proportion_ci(method="wilson")
    margin = stats.t.ppf(0.975, len(rows) - 1) * stats.sem(costs)
    print(
        f"{name}: {legal / len(rows):.1%} legal ({low:.1%} to {high:.1%}), "
        f"mean cost {costs.mean():.2f} ± {margin:.2f} points, in {len(rows):,} positions",
        flush=True,
    )


def states_of(rows):
    return [GAME.state_from_json(state) for state in rows["state"]]


def claim_folder(settings):
    """What is kept in `--out` must not pass for the result of other settings."""
    settings.out.mkdir(parents=True, exist_ok=True)
    file = settings.out / "settings.txt"
    if not file.exists():
        file.write_text(repr(settings))
    if file.read_text() != repr(settings):
        raise SystemExit(f"error: {file} holds other settings; give another --out")


def main(settings):
    claim_folder(settings)
    files = {split: str(settings.data / f"{split}.jsonl") for split in ("train", "test")}
    data = load_dataset("json", data_files=files)
    test = data["test"].take(settings.test_rows)
    for name in ("random", "greedy", "heuristic"):
        bot = jungle_agents.load(name, GAME, seed=settings.seed)
        report(name, [f"Move: {GAME.action_names[bot.act(s)]}" for s in states_of(test)], test)
    model_rows = 8 * settings.sft_steps + 4 * settings.grpo_steps
    report("board-blind", blind_answers(data["train"][:model_rows], test), test)

    # GRPO gets positions whose best move the model has not been shown.
    halves = data["train"].train_test_split(0.5, seed=settings.seed)
    sft = imitate(settings, halves["train"])
    grpo = reinforce(settings, halves["test"], sft)
    for name, model in {"grpo": grpo, "untrained": settings.model, "sft": sft}.items():
        file = settings.out / f"{name}-answers.json"
        report(name, answers_of(model, test, file, settings.bf16), test)


if __name__ == "__main__":
    main(tyro.cli(Settings, description=__doc__))
