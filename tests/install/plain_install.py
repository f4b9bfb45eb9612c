"""Run outside the checkout: the plain install has everything but training."""

import subprocess
import sys
from importlib import resources
from importlib.util import find_spec
from pathlib import Path

import gymnasium

import jungle_agents
import jungle_env

scripts = Path(sys.executable).parent


def run(*arguments):
    return subprocess.run([scripts / "jungle", *arguments], capture_output=True, text=True)


assert Path(jungle_env.__file__).is_relative_to(sys.prefix), jungle_env.__file__
assert not any(map(find_spec, ["torch", "ray", "starlette", "matplotlib", "agents", "train"]))
assert any((resources.files("jungle_play.web") / "page").iterdir())

env = gymnasium.make("Junglefeest-v0", opponents="expert", seat=1)
env.step(env.reset(seed=0)[1]["action_mask"].argmax())

tournament = run("tournament", "--games", "4", "--out", "results")
assert tournament.returncode == 0, tournament.stderr
assert all(name in tournament.stdout for name in jungle_agents.built_in_names(jungle_env.Game()))
assert "expert-v2" in run("mistakes", "greedy", "--games", "2").stdout
assert "tournament" in run("--help").stdout
assert "patterns: valid" in run("layout", "check", "patterns").stdout

for command, extra in ("ppo", "train"), ("value", "train"), ("play", "play"):
    (message,) = run(command).stderr.splitlines()
    assert f"install the '{extra}' extra" in message, message
print("The plain install works.")
