PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint bench docs lock

# Bytecode halves start-up, and an editable install does not compile it.
setup: .venv/installed
	@$(BIN)/python -m compileall -q gaforge

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

demo: setup
	$(BIN)/gaforge run param.yaml -o runs/demo --force --report --format table

test: setup
	$(BIN)/pytest -q -n 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

docs: setup
	$(BIN)/python -m gaforge.config.reference docs

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate pyproject.toml -o requirements.lock
