PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PLAIN = $(VENV)-plain
INSTALL = pip install --quiet --disable-pip-version-check -c constraints.txt
PIP = $(BIN)/python -m $(INSTALL)

# Many tests start the command anew, and without cached bytecode each start compiles the whole project.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-fast test-servers lint format constraints

run: $(VENV)/.installed
	$(BIN)/shortlist up $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

test-fast: $(VENV)/.installed-dev
	$(BIN)/pytest tests/index/method tests/index/text tests/index/files tests/scans/assistants $(ARGS)

# The product runs from a wheel with its runtime dependencies only, so that a missing one shows.
# The tests run one at a time, since each starts its own PostgreSQL, Redis and workers.
test-servers: $(VENV)/.installed-dev
	$(BIN)/python -m venv --clear $(PLAIN)
	$(PLAIN)/bin/python -m $(INSTALL) .
	SHORTLIST_TEST_SERVERS=1 SHORTLIST_TEST_PYTHON=$(abspath $(PLAIN))/bin/python $(BIN)/pytest -m servers $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

format: $(VENV)/.installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# Needs uv. One file for every supported Python, with no addresses in it.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate --quiet -o constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Shortlist needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV) …"
	$(PIP) -e .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV), with the tools for tests …"
	$(PIP) -e '.[dev]'
	@touch $@ $(VENV)/.installed
