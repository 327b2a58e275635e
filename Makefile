PYTHON ?= python3
BIN := .venv/bin
NPM := $(BIN)/python hatch_build.py
FRONTEND := $(shell find frontend/src -type f) frontend/build.mjs

.PHONY: install demo lab docs pictures check quick test test-oldest bench

install: workbench/static/workbench.js

# A current pip installs in half the time of the one that comes with Python 3.11.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv --upgrade-deps .venv
	$(BIN)/python -m pip install --quiet --editable ".[local,dask,bedrock,vertex,mcp,dev,frameworks]"
	touch $@

frontend/node_modules/installed: frontend/package-lock.json | .venv/installed
	$(NPM) ci --silent
	touch $@

workbench/static/workbench.js: .venv/installed frontend/node_modules/installed $(FRONTEND)
	$(NPM) run --silent build

demo: install
	$(BIN)/workbench report suites/triage --blame --out reports/triage.html

lab: install
	$(BIN)/workbench lab suites/triage

docs: install
	$(BIN)/python -m scripts.reference

pictures: install
	$(BIN)/python -m scripts.pictures

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run --silent check

quick: check
	$(NPM) test --silent
	$(BIN)/pytest --numprocesses auto --dist loadgroup -m "not slow"

test: check
	$(NPM) test --silent
	$(BIN)/pytest --numprocesses auto --dist loadgroup

# The tests again, with each dependency at its lower bound. The tests of frameworks skip.
test-oldest: install
	$(PYTHON) -m venv --clear .venv-oldest
	grep -oE '"[a-z0-9-]+(\[.*\])?>=[0-9.]+"' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' > .venv-oldest/pins.txt
	.venv-oldest/bin/pip install --quiet --constraint .venv-oldest/pins.txt --editable ".[local,dask,bedrock,vertex,mcp,dev]"
	.venv-oldest/bin/pytest --numprocesses auto --dist loadgroup

bench: install
	$(BIN)/python -m benchmarks.engine
	$(BIN)/python -m benchmarks.capture
