"""What the training commands do before they need PyTorch."""

import atexit
import gc
from dataclasses import replace

import tyro

from jungle_train.ppo.settings import PpoSettings
from jungle_train.runs.settings import Settings
from jungle_train.value.settings import ValueSettings


def run_command(shape: type[Settings], method: str, arguments: list[str] | None) -> None:
    settings = _parse(shape, shape(), arguments)
    # Imported only now, so that --help answers at once.
    from jungle_env.errors import JungleError, import_extra
    from jungle_env.support.commands import plain_errors

    # Collecting PyTorch's and Numba's objects at exit would hold up the end after Ctrl-C.
    atexit.register(gc.freeze)
    with plain_errors():
        from jungle_train.runs.folder import find_run, saved_settings

        if settings.resume:
            folder = find_run(settings.out, method)
            saved = saved_settings(folder, shape, method)
            settings = replace(_parse(shape, saved, arguments), out=folder, resume=True)
        try:
            import_extra(f"jungle_train.{method}.training", "train").train(settings)
        except MemoryError as error:
            refusal = JungleError(f"these settings need more memory than there is: {error}")
            refusal.__notes__ = getattr(error, "__notes__", [])
            raise refusal from None


def _parse(shape: type[Settings], default: Settings, arguments: list[str] | None) -> Settings:
    config = (tyro.conf.FlagCreatePairsOff,)
    return tyro.cli(shape, default=default, args=arguments, config=config)


def ppo(arguments: list[str] | None = None) -> None:
    run_command(PpoSettings, "ppo", arguments)


def value(arguments: list[str] | None = None) -> None:
    run_command(ValueSettings, "value", arguments)
