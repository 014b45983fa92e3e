PYTHON ?= python3
BIN := .venv/bin
AGENTS ?= claude codex gemini copilot opencode
WORK ?= $(or $(TMPDIR),/tmp)/curator-agents
GIT_TESTS = tests/store/test_git.py tests/store/test_pull_requests.py tests/store/test_purge.py \
	tests/checks/test_references.py tests/instructions/test_hand_edits.py tests/platforms/test_git_setups.py

.PHONY: demo test test-agents test-windows lint screenshots benchmarks

demo: .venv/installed
	$(BIN)/curator demo

test: .venv/dev-installed
	$(BIN)/pytest -n auto -q
	$(BIN)/pytest -n auto -q --awkward-git $(GIT_TESTS)

# The real agents against a scripted model, in a sandbox with only loopback. Linux x64 only.
test-agents: .venv/installed
	WORK=$(WORK) tests/real_agents/install.sh
	@failed=0; for agent in $(AGENTS); do \
		WORK=$(WORK) tests/real_agents/jail.sh $$agent tests/real_agents/$$agent.sh || failed=1; \
	done; exit $$failed

# A Windows Python under Wine. Linux x64 only. TESTS=tests/store runs a part.
test-windows: WORK = $(or $(TMPDIR),/tmp)/curator-windows
test-windows: $(BIN)/python
	WORK=$(WORK) PYTHON=$(BIN)/python tests/windows/install.sh
	WORK=$(WORK) tests/windows/run.sh $(TESTS)

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

screenshots: .venv/dev-installed
	$(BIN)/python screenshots/generate.py

benchmarks: .venv/installed
	$(BIN)/python benchmarks/speed.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Curator needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
