PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

PINS := model_guard/install
NODE_BIN := .venv/node/node_modules/.bin

.PHONY: demo check quick test test-live test-windows coverage lint bench constraints check-wheels older-clients

demo: .venv/installed
	@$(BIN)/model-guard demo

check: lint quick

# Beside the unit tests, one or two files for each command, on the paths that count money or write a page.
QUICK := tests/unit tests/client/test_mod_alone.py tests/cli/test_sandbox.py tests/cli/hooks/test_verdicts.py \
	tests/cli/resolver/test_resolution.py tests/cli/audit/test_first_screen.py tests/cli/delegate/test_sending.py \
	tests/cli/model_guard/test_report_formats.py tests/cli/model_guard/test_trial.py

quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal -m "not slow" $(QUICK)

# One more than there are cores, since some tests wait out a time limit.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)

test: lint older-clients .venv/install-kit/ready
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal

# Not in CI: it downloads PyTorch and a small model.
test-live: .venv/installed-dev .venv-live/installed
	LIVE_SERVER=$${LIVE_SERVER:-.venv-live/bin/transformers} $(BIN)/pytest tests/live/test_local_server.py

# Not in .ci/run: it downloads Wine and a Windows Python into WINE_DIR, by default .venv/wine. ARGS go to pytest.
test-windows: .venv/installed-dev
	$(BIN)/python -m tests.windows.wine $(ARGS)

coverage: .venv/installed-dev older-clients .venv/install-kit/ready
	$(BIN)/coverage erase
	-$(BIN)/coverage run --module pytest --numprocesses auto --dist worksteal
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: .venv/installed-dev .venv/node/installed .venv/client-types/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports
	cd hooks/mod && ../../$(NODE_BIN)/biome check --error-on-warnings
	$(NODE_BIN)/tsc --project hooks/mod

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

# `make constraints UPGRADE=` keeps the versions that still fit. The plugin installs the two other lists.
UPGRADE := --upgrade
PIN := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-python-downloads --no-header --no-annotate pyproject.toml
constraints: | .venv/pyvenv.cfg
	$(PIN) --all-extras $(UPGRADE) -o constraints.txt
	$(PIN) --constraints constraints.txt -o $(PINS)/delegation.txt
	printf '%s\n' bc-detect-secrets cryptography google-genai openai pypdf \
		| $(PIN) --constraints constraints.txt --excludes /dev/stdin -o $(PINS)/guard.txt

# Asks the package index whether each library that the plugin installs has a wheel for each system and Python.
check-wheels: .venv/installed-dev
	$(BIN)/python -m tests.support.wheels check

# The tests of installing download nothing, so this fetches their wheels, and two more Pythons if it has micromamba.
.venv/install-kit/ready: pyproject.toml constraints.txt | .venv/installed-dev
	$(BIN)/python -m tests.support.wheels prepare
	@touch $@

# tests/support/client.py says which release of Claude Code each of the SDK's holds.
older-clients: $(addprefix .venv/older-clients/,0.2.187 0.2.173 0.2.165 0.2.150 0.1.58)

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) .
	@touch $@

.venv/installed-dev: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) '.[dev]'
	@touch $@ .venv/installed

.venv/node/installed: hooks/mod/package.json | .venv/pyvenv.cfg
	mkdir -p $(@D) && cp $< $(@D)
	npm install --prefix $(@D) --silent --no-audit --no-fund --no-package-lock
	@touch $@

.venv/client-types/installed: .venv/installed-dev
	$(BIN)/python -m tests.support.declarations_of_client $(@D)
	@touch $@

.venv/older-clients/%: | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --target $@ claude-agent-sdk==$*

.venv-live/installed: tests/live/requirements.txt
	$(PYTHON) -m venv .venv-live
	.venv-live/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
