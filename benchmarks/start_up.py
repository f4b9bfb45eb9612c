"""The wait before the first step, and the memory of a million games. Each in a new process."""

import os
import statistics
import subprocess
import sys
import tempfile

FIRST_STEPS = {
    "AEC env": (
        "env = jungle_env.env(); env.reset(); env.step(env.last()[0]['action_mask'].argmax())"
    ),
    "BatchEnv": "env = jungle_env.BatchEnv(); env.step(env.reset().action_mask.argmax(1))",
    "Gymnasium env against greedy": (
        "env = gymnasium.make('Junglefeest-v0', seat=1); "
        "env.step(env.reset(seed=0)[1]['action_mask'].argmax())"
    ),
    "AEC env, and a whole game of expert": (
        "import jungle_agents; env = jungle_env.env(); env.reset(seed=0)\n"
        "expert = jungle_agents.load('expert', env.game)\n"
        "while not env.position.is_terminal: env.step(expert.act(env.position))"
    ),
}
TIMING = """
import time, gymnasium, numba, numpy, pettingzoo
start = time.perf_counter()
import jungle_env
{}
print(time.perf_counter() - start)
"""
MEMORY = """
import resource, sys, jungle_env
def peak_after_playing(games):
    env = jungle_env.BatchEnv(games)
    step = env.reset()
    for _ in range(150):
        step = env.step(env.random_actions())
    unit = 1 if sys.platform == "darwin" else 1024
    returned = 2 * sum(array.nbytes for array in vars(step).values())  # this step and the next
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - returned
small = peak_after_playing(100)
print((peak_after_playing(1_000_000) - small) / 1_000_000)
"""


def measure(program: str, cache: str) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    command = [sys.executable, "-c", program]
    return float(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def main() -> None:
    for name, first_step in FIRST_STEPS.items():
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (measure(TIMING.format(first_step), cache) for _ in range(4))
            print(f"{name}: {first:.1f} s the first time, then {statistics.median(later):.2f} s")
            if name == "BatchEnv":
                measure(MEMORY.replace("1_000_000", "100"), cache)  # Compiling takes memory too.
                print(f"BatchEnv: {measure(MEMORY, cache):.0f} bytes a game, returned arrays aside")


if __name__ == "__main__":
    main()
