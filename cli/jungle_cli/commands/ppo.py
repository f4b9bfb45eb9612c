"""The command line of masked PPO. Its flags are the fields of `PpoSettings`."""

from jungle_cli.training import train
from jungle_train.ppo.settings import PpoSettings


def main(arguments: list[str] | None = None) -> None:
    train(PpoSettings, arguments)
