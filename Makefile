PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# The tests start many processes, and each would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo console test lint tour test-live test-postgres test-wheel reference pins everything

demo: $(VENV)/.installed
	@$(BIN)/walkon chat

console: $(VENV)/.installed
	@$(BIN)/walkon console

# As in `walkon` itself: BLAS's threads would spin on the cores that other workers need.
test: $(VENV)/.installed-dev
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -q -rs $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m scripts.reference --check

tour: $(VENV)/.installed-dev
	@$(BIN)/python -m tests.tour

test-live: $(VENV)/.installed-dev
	scripts/real_model.sh

test-postgres: $(VENV)/.installed-dev
	scripts/with_postgres.sh $(MAKE) test

test-wheel: $(VENV)/.installed-dev
	$(BIN)/python -m scripts.try_install

# Needs Node. Without this MCP server, the tests against it are skipped.
everything:
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix build/everything \
		@modelcontextprotocol/server-everything@2026.8.31

reference: $(VENV)/.installed-dev
	$(BIN)/python -m scripts.reference

# Needs uv. The pins hold for every platform and for Python 3.11 and later.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Walkon needs Python 3.11 or later: make PYTHON=python3.12")'
	@$(PYTHON) -m venv $(VENV)

# Standard input is left alone, since it may hold the questions for the demo.
$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Walkon into $(VENV). This takes a minute or two, once." >&2
	@$(INSTALL) --editable . </dev/null >&2
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Walkon and its development tools into $(VENV)." >&2
	@$(INSTALL) --editable '.[dev,all]' </dev/null >&2
	@touch $@ $(VENV)/.installed
