# Needs Python 3.11 or later and nothing else: uv is installed into .tools/ if it is not on the path.

PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint bench setup

demo: $(READY)
	$(BIN)/dra-web serve --demo $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/python manage.py makemigrations --check --dry-run

bench: $(READY)
	$(BIN)/python -m tests.benchmarks $(ARGS)

setup: $(READY)

# Checks load the settings, which must not touch a real installation's data.
lint: export DRA_WEB_DATA_DIR = .venv/lint-data
lint: export DATABASE_URL =

$(READY): pyproject.toml | $(UV)
	$(UV) sync --inexact --python $(PYTHON)
	$(BIN)/python -m compileall -q allocator dra_web
	touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
