PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo lab check quick test test-oldest bench

install: .venv/installed

# A current pip installs in half the time of the one that comes with Python 3.11.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv --upgrade-deps .venv
	$(BIN)/python -m pip install --quiet --editable ".[local,dask,bedrock,vertex,dev]"
	touch $@

demo: install
	$(BIN)/workbench report suites/triage --blame --out reports/triage.html

lab: install
	$(BIN)/jupyter lab notebooks/workbench.ipynb

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick: check
	$(BIN)/pytest --numprocesses auto --dist loadgroup -m "not slow"

test: check
	$(BIN)/pytest --numprocesses auto --dist loadgroup

# The tests again, with each dependency at its lower bound.
test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	sed -nE 's/.*"([a-z0-9.-]+)(\[.*\])?>=([0-9.]+)".*/\1==\3/p' pyproject.toml > .venv-oldest/pins.txt
	.venv-oldest/bin/pip install --quiet --constraint .venv-oldest/pins.txt --editable ".[local,dask,bedrock,vertex,dev]"
	.venv-oldest/bin/pytest --numprocesses auto --dist loadgroup

bench: install
	$(BIN)/python -m benchmarks.engine
