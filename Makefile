PYTHON ?= python3
BIN := .venv/bin
# The messages are compiled, so a change to them needs another install.
INPUTS := pyproject.toml setup.py CMakeLists.txt $(wildcard msg/*.msg)

# Without cached bytecode, each of the many processes that the tests start compiles everything again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint messages

demo: .venv/.core
	$(BIN)/crowd-nodes demo

test: .venv/.dev
	$(BIN)/pytest $(TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

messages: | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --editable .

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.core: $(INPUTS) | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/.dev: $(INPUTS) | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev,train,hf]'
	touch .venv/.core $@
