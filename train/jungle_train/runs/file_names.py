"""Files of a run that are also read without PyTorch."""

CHECKPOINT_FILE = "checkpoint.safetensors"
LOG_FILE = "progress.csv"
# In a checkpoint's origin, the names of the entries that say what `--judge default` stood for.
DEFAULT_JUDGE = "the default judge"
