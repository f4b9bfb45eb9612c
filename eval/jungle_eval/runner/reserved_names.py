"""The files that a run writes, which no agent may be given."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from jungle_env import JungleError
from jungle_env.files.disk import user_path

# What tournaments and reports of mistakes write. The latter keep their games in `games`.
_WRITTEN = re.compile(
    r"results\.(json|html|md|tex)|results-(agents|pairs|methods|gaps)\.csv|position\.json"
    r"|mistakes\.(json|html)|decisions\.csv"
    r"|(games/)?(progress(\.jsonl|/.*)?|\.lock)|games/records\.jsonl"
)
_RECORDS = ("records.jsonl", "records.jsonl.gz")


def is_run_file(path: Path, out: Path, records: bool) -> bool:
    """Tell whether a run with the folder `out` writes to this path."""
    name = comparable(path).removeprefix(f"{comparable(out)}/")
    return bool(_WRITTEN.fullmatch(name)) or (records and name in _RECORDS)


def comparable(path: Path) -> str:
    """Normalise a path for comparison. Many file systems ignore the letter case."""
    return path.resolve().as_posix().lower()


def check_not_written(options: Mapping[str, object], writes: Callable[[Path], bool]) -> None:
    """Refuse an agent's option that names a file which the run `writes`."""
    for option, value in options.items():
        is_name = isinstance(value, str | Path) and "\0" not in str(value)
        if is_name and writes(user_path(str(value))):
            raise JungleError(
                f"{option}={value}: the run itself writes that file; choose another name"
            )
