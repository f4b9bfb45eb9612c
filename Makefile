PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# On every core. ARGS="-n 0" keeps to one process.
PYTEST := $(BIN)/python -m pytest --numprocesses auto --dist worksteal

.PHONY: train test test-integrations test-bounds test-cluster test-lowest test-install lint docs bench bench-training

train: $(VENV)/.has-train
	$(BIN)/python train/ppo.py $(ARGS)

test: $(VENV)/.has-dev
	$(PYTEST) $(ARGS)

test-bounds: $(VENV)/.has-dev
	NUMBA_BOUNDSCHECK=1 $(PYTEST) $(ARGS)

test-cluster: $(VENV)/.has-dev
	$(BIN)/python -m pytest tests/cluster/check_cluster.py $(ARGS)

test-lowest:
	PYTHON=$(PYTHON) tests/install/check.sh lowest

test-install:
	PYTHON=$(PYTHON) tests/install/check.sh git

# `make test-rllib` and the like run one library's part.
test-integrations: test-sb3 test-openspiel test-tianshou test-torchrl test-rllib test-mctx test-value test-dagger test-minari test-trl
	$(BIN)/python examples/own_bot.py

.PHONY: test-sb3 test-openspiel test-tianshou test-torchrl test-rllib test-mctx test-value test-dagger test-minari test-trl
test-sb3: $(VENV)/.has-train
	$(BIN)/python examples/maskable_ppo.py fork
	$(BIN)/python examples/maskable_ppo.py spawn

test-mctx: $(VENV)/.has-jax
	$(INSTALL) mctx
	$(BIN)/python examples/mctx_search.py

test-value: $(VENV)/.has-train
	$(BIN)/python examples/value_single_file.py

test-dagger: $(VENV)/.has-train
	$(BIN)/python examples/dagger_single_file.py

test-minari: $(VENV)/.has-dev
	$(INSTALL) "minari[hdf5]"
	$(BIN)/python -m pytest -q tests/integrations/check_minari.py

test-openspiel: .venv-openspiel/.pinned
	$(<D)/bin/python examples/openspiel_mcts.py
	$(<D)/bin/python examples/openspiel_dqn.py

test-tianshou test-torchrl test-rllib: test-%: .venv-%/.pinned
	$(<D)/bin/python -m pytest -q tests/integrations/check_$*.py
	$(<D)/bin/python $(wildcard examples/$*_*.py)

test-trl: .venv-trl/.pinned
	$(<D)/bin/python -m pytest -q tests/integrations/check_trl.py

.venv-%/.pinned: examples/requirements/%.txt
	test -x $(@D)/bin/python || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --requirement $< --editable ".[$*]"
	touch $@

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-dev
	$(BIN)/mkdocs build

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/start_up.py
	$(BIN)/python benchmarks/positions.py

bench-training: $(VENV)/.has-train
	$(BIN)/python benchmarks/training_speed.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# PyTorch alone comes from TORCH_INDEX, which may lack the pinned versions of what it needs.
.PRECIOUS: $(VENV)/.has-%
$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(if $(TORCH_INDEX),$(INSTALL) --no-deps --index-url "$(TORCH_INDEX)" torch)
	$(INSTALL) --editable ".[train,$*]"
	touch $@
