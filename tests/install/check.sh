#!/usr/bin/env bash
# Installs the project in a fresh environment outside the checkout, and tries it there.
#   lowest: a wheel, with the lowest declared versions, and the env's tests with bounds checks on
#   git:    the last commit from its git URL, with the pinned versions, and then the train extra
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch/venv"
PATH="$scratch/venv/bin:$PATH"
install() { pip install --quiet --no-compile "$@"; }
cd "$project"

if [ "$1" = lowest ]; then
  python tests/install/lowest_pins.py > "$scratch/lowest.txt"
  # Built from a copy, so that nothing stale in build/ gets into the wheel.
  mkdir "$scratch/source"
  cp -r pyproject.toml README.md LICENSE jungle_env agents eval train play cli "$scratch/source"
  cd "$scratch"
  pip wheel --quiet --no-deps --wheel-dir wheels ./source
  install --constraint lowest.txt wheels/*.whl pytest hypothesis
  export NUMBA_BOUNDSCHECK=1
  python "$project/tests/install/plain_install.py"
  # pyproject.toml puts tests/support on the path.
  cp -r "$project/tests" "$project/pyproject.toml" .
  python -m pytest -q -k "not stable_baselines and not registry and not render_test" \
    tests/rules tests/layouts/test_layouts.py tests/agents/test_weights.py \
    tests/envs/test_{aec,gym_env,batch,vector_env,rewards,argument_fuzz}.py
else
  # The pip that comes with Python 3.11 wants a host in a named requirement's URL.
  url="git+file://localhost$project"
  cd "$scratch"
  install --constraint "$project/constraints.txt" "junglefeest @ $url"
  python "$project/tests/install/plain_install.py"
  install --constraint "$project/constraints.txt" "junglefeest[train] @ $url"
  jungle ppo --steps 30000 --evaluations 1 --evaluation-games 100 --final-games 100
fi
