"""The `jungle` command, which lists the other commands and runs one of them."""

import sys
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from difflib import get_close_matches
from importlib.metadata import version
from pkgutil import resolve_name

# Only the chosen one is imported, so the list needs neither Numba nor any extra.
SUBCOMMANDS = {
    "play": ("jungle_cli.commands.play:main", "Play against people and agents, or replay a game."),
    "tournament": ("jungle_cli.commands.tournament:main", "Rank agents by win rate and Elo."),
    "compare": ("jungle_cli.commands.compare:main", "Test whether one agent beats another."),
    "mistakes": ("jungle_cli.commands.mistakes:main", "Measure the regret of each decision."),
    "records": ("jungle_cli.commands.records:main", "Make and check datasets of games."),
    "prompts": ("jungle_cli.commands.prompts:main", "Write a dataset for language models."),
    "ppo": ("jungle_cli.commands.ppo:main", "Train a policy with PPO."),
    "value": ("jungle_cli.commands.value:main", "Train a value network by self-play."),
    "curves": ("jungle_cli.commands.curves:main", "Plot the learning curves of training runs."),
    "layout": ("jungle_cli.commands.layout:main", "Write, check, draw and try out layouts."),
    "judge": ("jungle_cli.commands.judge:main", "Make the judge that values a layout's moves."),
    "solve": ("jungle_cli.commands.solve:main", "Solve a small layout for perfect play."),
    "compile": ("jungle_cli.commands.compile:main", "Compile the Numba code ahead of first use."),
}


def main() -> None:
    parser = _parser()
    name = parser.parse_args(sys.argv[1:2]).command
    if name in (None, "help"):
        parser.print_help()
    elif name in SUBCOMMANDS:
        # The subcommand reads its arguments, and the name for its usage line, from here.
        sys.argv[:2] = [f"jungle {name}"]
        resolve_name(SUBCOMMANDS[name][0])()
    else:
        close = get_close_matches(name.lower(), SUBCOMMANDS, n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(SUBCOMMANDS)}"
        parser.error(f"there is no command {name!r:.80}; {advice}")


def _parser() -> ArgumentParser:
    lines = [f"  {name:<12}{summary}" for name, (_, summary) in SUBCOMMANDS.items()]
    parser = ArgumentParser(
        prog="jungle",
        usage="jungle [--help] [--version] COMMAND ...",
        description="\n".join(["commands:", *lines]),
        epilog="`jungle COMMAND --help` explains a command.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"jungle {version('junglefeest')}")
    parser.add_argument("command", nargs="?", help=SUPPRESS)
    return parser
