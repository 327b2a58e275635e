PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo lab test bench

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[local,dask,dev]"
	touch $@

demo: install
	$(BIN)/workbench report suites/triage --blame --out reports/triage.html

lab: install
	$(BIN)/jupyter lab notebooks/workbench.ipynb

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --dist loadgroup

bench: install
	$(BIN)/python -m benchmarks.engine
