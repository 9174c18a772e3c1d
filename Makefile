PYTHON ?= python3
BIN := .venv/bin
# Without a wheel pip would compile for minutes, and then most likely fail.
INSTALL := $(BIN)/pip install --quiet --only-binary :all: --constraint constraints.txt --editable

SELECT ?= claims or followup
AUDIT ?= quick
SHARD ?= 1/1
BUDGET ?= 5h
FIRST_SEED ?=
SEEDS ?=
NIGHT := .curiosity/nightly
HISTORY := .curiosity/history
SHARD_REPORT := $(NIGHT)/shard-$(subst /,-of-,$(SHARD))

DQN_CLAIMS := snake_dqn or early_agent or replay or more_than_dqn or h1_h2_h3

# $(call record,SEEDS,KEYWORDS). pytest exits with 5 if SELECT leaves none of them.
record = $(BIN)/pytest -m "$(SELECT)" -k "$(2)" --claims-min-seeds $(1) --claims-report reports \
	|| [ $$? = 5 ]

.PHONY: claims test benchmark audit baseline nightly nightly-report

claims: .venv/installed
	$(BIN)/pytest -m quick

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -n auto

benchmark: .venv/installed-test
	$(BIN)/python -m benchmarks.learning

audit: .venv/installed
	$(BIN)/pytest -m "$(AUDIT)" --claims-audit reports/claims.json

baseline: .venv/installed
	$(call record,64,maze)
	$(call record,256,test_h4_icm or test_h4_not or ppo_curves)
	$(call record,24,$(DQN_CLAIMS))
	$(call record,32,illustrations or ppo_stalls or followups and not ($(DQN_CLAIMS)))

nightly: .venv/installed
	$(BIN)/pytest -m "$(SELECT)" --claims-baseline reports/claims.json --claims-shard $(SHARD) \
		--claims-budget $(BUDGET) --claims-first-seed "$(FIRST_SEED)" --claims-seeds "$(SEEDS)" \
		--claims-report $(SHARD_REPORT) --junitxml $(SHARD_REPORT)/junit.xml

nightly-report: .venv/installed
	$(BIN)/curiosity report $(NIGHT)/shard-*/claims.json --output $(NIGHT)/report \
		--history reports $(wildcard $(HISTORY)/*.json)

# $(call require-python,INTERPRETER,ADVICE)
require-python = $(1) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 15) else \
	"curiosity needs Python 3.15 or later, and $(1) is %d.%d. $(2)" % sys.version_info[:2])'

$(BIN)/python:
	@$(call require-python,$(PYTHON),Name a newer one: make PYTHON=python3.15)
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@$(call require-python,$(BIN)/python,Delete .venv and run make again.)
	$(INSTALL) .
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) ".[test]"
	touch $@
