"""The command line of value learning. Its flags are the fields of `ValueSettings`."""

from jungle_cli.training import train
from jungle_train.value.settings import ValueSettings


def main(arguments: list[str] | None = None) -> None:
    train(ValueSettings, arguments)
