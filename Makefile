PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: train test test-bounds test-lowest test-install lint bench bench-training

train: $(VENV)/.has-train
	$(BIN)/python train/ppo.py $(ARGS)

test: $(VENV)/.has-dev
	$(BIN)/python -m pytest $(ARGS)

test-bounds: $(VENV)/.has-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest $(ARGS)

test-lowest:
	PYTHON=$(PYTHON) tests/install/check.sh lowest

test-install:
	PYTHON=$(PYTHON) tests/install/check.sh git

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/start_up.py

bench-training: $(VENV)/.has-train
	$(BIN)/python benchmarks/training_speed.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

.PRECIOUS: $(VENV)/.has-%
$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[train,$*]"
	touch $@
