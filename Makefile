PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint bench test-live constraints compiled

run: $(VENV)/.run compiled
	$(BIN)/yizhan demo $(ARGS)

test: $(VENV)/.test compiled
	$(BIN)/pytest -q -n auto --dist worksteal $(ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.run compiled
	YIZHAN=$(BIN)/yizhan $(BIN)/python bench/gate.py $(ARGS)

test-live: $(VENV)/.live compiled
	PATH="$(BIN):$$PATH" $(BIN)/pytest tests/live -m live $(ARGS)

constraints: $(VENV)/.run
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra drives --extra matrix --extra ocr --extra postgres --extra test --extra lint pyproject.toml --output-file constraints.txt

# An editable install has no bytecode, and where Python may not write any, each start would compile it again.
compiled: $(VENV)/pyvenv.cfg
	@$(BIN)/python -m compileall -q src

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Yizhan needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.test: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --editable '.[drives,matrix,ocr,postgres,test,lint]'
	@touch $@ $(VENV)/.run

$(VENV)/.live: $(VENV)/.test
	$(INSTALL) --editable '.[speech]' 'torch==2.13.0' 'transformers==5.27.1'
	@touch $@
