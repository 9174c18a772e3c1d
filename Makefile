PYTHON ?= python3
BIN := .venv/bin

SELECT ?= claims or followup
SHARD ?= 1/1
BUDGET ?= 5h
FIRST_SEED ?=
NIGHT := .curiosity/nightly
SHARD_REPORT := $(NIGHT)/shard-$(subst /,-of-,$(SHARD))

.PHONY: claims test benchmark baseline nightly nightly-report

claims: .venv/installed
	$(BIN)/pytest -m quick

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto

benchmark: .venv/installed-test
	$(BIN)/python -m benchmarks.learning

baseline: .venv/installed
	$(BIN)/pytest -m "$(SELECT)" --claims-record-seeds 12 --claims-report reports

nightly: .venv/installed
	$(BIN)/pytest -m "$(SELECT)" --claims-baseline reports/claims.json --claims-shard $(SHARD) \
		--claims-budget $(BUDGET) --claims-first-seed "$(FIRST_SEED)" \
		--claims-report $(SHARD_REPORT) --junitxml $(SHARD_REPORT)/junit.xml

nightly-report: .venv/installed
	$(BIN)/curiosity report $(NIGHT)/shard-*/claims.json --output $(NIGHT)/report

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[test]"
	touch $@
