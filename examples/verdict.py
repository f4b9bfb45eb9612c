"""How the examples end: a score against `random`, and a failure unless it is a clear win."""

import sys

import jungle_eval

CLEAR_WIN = 0.7


def against_random(label, agent, games=1000):
    result = jungle_eval.score(agent, "random", games=games)
    interval = f"{result.low:.1%} to {result.high:.1%}"
    print(f"{label}: {result.score:.1%} ({interval}) against random in {result.games} games")
    return result


def require_clear_win(result, untrained=None):
    """An untrained network has fixed habits, which can beat `random` too, so it sets a bar."""
    bar = max(CLEAR_WIN, untrained.high if untrained else 0)
    if result.low <= bar:
        sys.exit(f"no clear win: the interval must lie above {bar:.1%}")
