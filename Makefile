PYTHON ?= python3
BIN := .venv/bin
# Ray has wheels only for these Pythons, as in pyproject.toml, and none for Intel Macs.
IS_SUPPORTED := -c 'import platform, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) \
	or (sys.platform, platform.machine()) == ("darwin", "x86_64"))'

.PHONY: demo test lint test-cluster test-install test-oldest

demo: .venv/installed
	$(BIN)/gender-profiler demo --overwrite

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# Nodes have a /tmp of their own, so what they share lies in /run.
test-cluster: .venv/installed-dev
	tests/cluster/isolated pytest -m cluster --basetemp /run/tests tests/cluster

test-install:
	PYTHON=$(PYTHON) tests/install

test-oldest:
	PYTHON=$(PYTHON) tests/oldest

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Made anew unless its own Python will do.
.venv/checked: pyproject.toml
	@$(BIN)/python $(IS_SUPPORTED) 2>/dev/null || { \
		$(PYTHON) $(IS_SUPPORTED) || { \
			echo "$(PYTHON) will not do: this needs Python 3.11 to 3.14, and on a Mac one for Apple silicon." \
				"Name another, as in: make demo PYTHON=python3.12" >&2; \
			exit 1; }; \
		$(PYTHON) -m venv --clear .venv; }
	@touch $@

.venv/installed: .venv/checked
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/checked
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch .venv/installed $@
