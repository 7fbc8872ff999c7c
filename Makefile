PYTHON ?= python3
BIN := .venv/bin
PINS := .ci/constraints.txt
PIP := $(BIN)/python -m pip --disable-pip-version-check
# An editable install has no bytecode, and where Python may not write any, every start would compile anew.
COMPILE := $(BIN)/python -m compileall -q steroids_tui
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo test thorough night lint wheel lowest compat snapshots docs recording bench bench-peers pins

demo: .venv/.app
	@$(COMPILE)
	$(BIN)/steroids-tui --demo

test: .venv/.dev
	@$(COMPILE)
	$(PYTEST) -m 'not slow'

# The slow tests, and in full the seeded and exhaustive ones, of which `make test` runs a sample.
thorough: .venv/.dev
	@$(COMPILE)
	HYPOTHESIS_PROFILE=full $(PYTEST) -k 'slow or sampled or hypothesis or against_a_model'

# A seeded night, short unless ARGS says otherwise: ARGS="--tasks 500 --seed 2".
night: .venv/.dev
	@$(COMPILE)
	$(BIN)/python -m benchmarks.night $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the sdist and from it the wheel, and tries that outside the checkout.
wheel: .venv/.dev
	PYTHONPATH=. $(BIN)/python .ci/check_wheel.py

# The same, with the lowest version of each dependency that pyproject.toml allows.
lowest: .venv/.dev
	PYTHONPATH=. $(BIN)/python .ci/check_wheel.py --lowest

# Builds the release from this repository's history, and runs it beside the checkout.
compat: .venv/.dev
	$(BIN)/pytest -q tests/check_release.py

# Serial, because only a serial run removes unused snapshots.
snapshots: .venv/.dev
	$(BIN)/pytest -q tests/appearance --snapshot-update

# The generated tables under docs/.
docs: .venv/.dev
	$(BIN)/python -m docs.generate

# The README's recording of the demo.
recording: .venv/.dev
	$(BIN)/python -m docs.recording

# Both install the checkout into a scratch environment, and measure that. ARGS=--help lists their options.
bench: .venv/.dev
	$(BIN)/python -m benchmarks.run $(ARGS)

bench-peers: .venv/.dev
	$(BIN)/python -m benchmarks.peers $(ARGS)

# Moves the pinned set to the newest versions that pyproject.toml allows.
pins: | $(BIN)/python
	$(PIP) install --quiet --upgrade --upgrade-strategy eager --editable '.[dev]'
	$(PIP) freeze --exclude-editable > $(PINS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml $(PINS) | $(BIN)/python
	$(PIP) install --quiet --constraint $(PINS) --editable .
	@touch $@

.venv/.dev: pyproject.toml $(PINS) | $(BIN)/python
	$(PIP) install --quiet --constraint $(PINS) --editable '.[dev]'
	@touch $@ .venv/.app
