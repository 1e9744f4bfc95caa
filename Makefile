PYTHON ?= python3
BIN := .venv/bin
# The messages are compiled, so a change to them needs another install.
INPUTS := pyproject.toml setup.py CMakeLists.txt $(wildcard msg/*.msg)

# Without cached bytecode, each of the many processes that the tests start compiles everything again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint messages

demo: .venv/.core
	$(BIN)/crowd-nodes demo

# In one process, Python has crashed in test/media after the tests of the engines and of training. The cause is not known.
test: .venv/.dev
ifdef TESTS
	$(BIN)/pytest $(TESTS)
else
	$(BIN)/pytest --ignore=test/media --ignore=test/ros --ignore=test/stereo
	$(BIN)/pytest test/media
	$(BIN)/pytest test/ros test/stereo
endif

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
