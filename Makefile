PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint model

demo: .venv/with-sim
	$(BIN)/python demos/franka_reach.py

test: .venv/with-dev
	$(BIN)/python -m pytest

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Rebuilds the Panda's model from nothing. Run it again after an interruption, and it carries on.
model: .venv/with-dev
	$(BIN)/cnp-planner train --robot panda --minutes 36 --cores 1 --out out/panda_model
	mv out/panda_model/* robots/panda/model/

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[$*]"
	touch $@
