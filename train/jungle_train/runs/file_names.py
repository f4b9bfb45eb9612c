"""The names of a run's files and logged columns, for code that must not import PyTorch."""

from jungle_env.words.names import DECISIONS

CHECKPOINT_FILE = "checkpoint.safetensors"
LOG_FILE = "progress.csv"
CURVE_FILE = "learning_curve.png"
SCORES_FILE = "scores.json"
SNAPSHOTS_FOLDER = "snapshots"
# An evaluation logs a mean and its confidence interval, after a prefix such as `greedy/2p/`.
SCORE_COLUMNS = ("score", "low", "high")
COST_COLUMNS = ("cost", "cost_low", "cost_high")
KIND_COLUMNS = {kind: tuple(f"{kind}_{name}" for name in COST_COLUMNS) for kind in DECISIONS}
# The prefix of the entries in a checkpoint's origin that say what `--judge default` stood for.
DEFAULT_JUDGE = "the default judge"
