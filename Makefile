PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint test-cluster test-install

demo: .venv/installed
	$(BIN)/gender-profiler demo --overwrite

test: .venv/installed
	$(BIN)/pytest

test-cluster: .venv/installed
	tests/cluster/run

test-install:
	PYTHON=$(PYTHON) tests/install

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
