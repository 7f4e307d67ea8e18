PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

.PHONY: setup test demo reference

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

test: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --quiet --numprocesses auto

demo: setup
	PATH="$(BIN):$$PATH" sh docs/demo.sh

reference: setup
	"$(BIN)/python" docs/make_reference.py > docs/commands.md
