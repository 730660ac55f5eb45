# Every target sets up what it needs. `make help` lists them.

PYTHON ?= python3
VENV ?= .venv
JOBS ?= 2
EDITORS ?= $(VENV)/editors

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
RUNTIME := $(VENV)/.runtime-installed
TOOLS := $(VENV)/.tools-installed
CLIENT := vscode-client/node_modules/.package-lock.json

.PHONY: help demo test test-editors lint format soak bench latency vsix lock clang race-detector profilers

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: clang profilers ## Analyse the examples, show one loop's model, print a fix and speed a program up
	@# Status 1 stands for a data race, which is a finding here and not a failure.
	$(BIN)/scoplens check docs/examples || [ $$? -eq 1 ]
	$(BIN)/scoplens show docs/examples/matmul.c:8
	$(BIN)/scoplens fix docs/examples/matmul.c --action parallelize --diff
	@# Status 1 says that no fix proved faster, as may happen on a busy machine.
	@if $(BIN)/python -c 'from scoplens.profiling.profilers import find_profiler; find_profiler()' \
		2>/dev/null; then set -x; cd docs/examples/photo && CC=gcc "$(abspath $(BIN))/scoplens" \
		speedup --build make --run ./photo --root . || [ $$? -eq 1 ]; \
	else echo "Install perf or valgrind, and the demo ends by speeding a program up."; fi

test: lint race-detector profilers ## Run every check and every test
	@# Where Python may not write bytecode, each command and server a test starts would compile anew.
	$(BIN)/python -m compileall -q engine server tests
	$(BIN)/pytest --numprocesses $(JOBS) --dist worksteal -m '' $(ARGS)
	cd vscode-client && PATH="$(abspath $(BIN)):$$PATH" npm test
	@$(MAKE) --no-print-directory test-editors

test-editors: $(TOOLS) $(CLIENT) ## Try the extension in a real VS Code, and the server in Neovim
	@.ci/install-editors $(abspath $(EDITORS))
	cd vscode-client && export PATH="$(abspath $(BIN)):$$PATH" EDITORS="$(abspath $(EDITORS))" && \
		npm run --silent package && npm run test:editors

lint: $(TOOLS) $(CLIENT) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd vscode-client && npm run check

format: $(TOOLS) ## Sort imports and format the Python code
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

soak: $(TOOLS) ## Hold verdicts against generated programs; options go in ARGS="..."
	$(BIN)/python -m tests.oracle.soak $(ARGS)

bench: clang race-detector ## Time optimize against clang, gcc and Polly; options go in ARGS="..."
	$(BIN)/python -m tests.bench.run $(ARGS)

latency: $(TOOLS) ## Time check, edits, hovers and code actions; options go in ARGS="..."
	@$(BIN)/python -m compileall -q engine server
	$(BIN)/python -m tests.bench.latency.run $(ARGS)

vsix: ## Package the VS Code extension
	cd vscode-client && npm ci && npm run package

lock: ## Bring requirements.lock in line with pyproject.toml (needs uv)
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--output-file requirements.lock pyproject.toml

clang: $(RUNTIME)
	@$(BIN)/python -c 'from scoplens.toolchain.discovery import find_clang; find_clang(None)' \
		2>/dev/null || { echo "No usable clang: installing the 'clang' extra."; $(INSTALL) '.[clang]'; }

race-detector:
	@.ci/install-packages clang-19 libomp-19-dev libclang-rt-19-dev

# Ubuntu has no package of that name for perf, which must not keep the others from being installed.
profilers:
	@.ci/install-packages valgrind binutils
	@.ci/install-packages linux-perf

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(RUNTIME): pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(TOOLS): pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) '.[clang,dev]'
	@touch $(RUNTIME) $@

$(CLIENT): vscode-client/package.json vscode-client/package-lock.json
	cd vscode-client && npm ci
