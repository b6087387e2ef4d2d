PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal
NODE_TOOLS := node_modules/.tools
BUNDLE := src/yizhan/web/static/built/main.js
CONSOLE := src/yizhan/web/console $(wildcard src/yizhan/plugins/*/console) scripts package-lock.json tsconfig.json

.PHONY: run docs test test-slow lint bench test-live constraints compiled console

run: $(VENV)/.run console compiled
	$(BIN)/yizhan demo $(ARGS)

test: $(VENV)/.test console compiled
	$(PYTEST) -m 'not slow and not live' $(ARGS)

test-slow: $(VENV)/.test $(NODE_TOOLS) console compiled
	$(PYTEST) -m 'slow and not live' $(ARGS)

lint: $(VENV)/.test $(NODE_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

docs: $(VENV)/.docs
	$(BIN)/python -m mkdocs build

bench: $(VENV)/.run console compiled
	YIZHAN=$(BIN)/yizhan $(BIN)/python bench/gate.py $(ARGS)

test-live: $(VENV)/.live console compiled
	PATH="$(BIN):$$PATH" $(BIN)/pytest tests/live -m live $(ARGS)

constraints: $(VENV)/.test
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra drives --extra matrix --extra ocr --extra postgres --extra test --extra lint --extra docs pyproject.toml --output-file constraints.txt

# Installing runs the build hook, which bundles the console and fetches Node if the machine has none.
console: $(VENV)/pyvenv.cfg
	@[ -f $(BUNDLE) ] && [ -z "$$(find $(CONSOLE) -newer $(BUNDLE))" ] || $(INSTALL) --no-deps --editable .

$(NODE_TOOLS): package-lock.json
	npm ci --ignore-scripts
	@touch $@

# An editable install has no bytecode, and where Python may not write any, each start would compile it again.
compiled: $(VENV)/pyvenv.cfg
	@$(BIN)/python -m compileall -q src

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Yizhan needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	@echo "Installing into $(VENV). The first time takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.test: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --editable '.[drives,matrix,ocr,postgres,test,lint]'
	@touch $@ $(VENV)/.run

$(VENV)/.live: $(VENV)/.test
	$(INSTALL) --editable '.[speech]' 'torch==2.13.0' 'transformers==5.27.1'
	@touch $@

$(VENV)/.docs: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --editable '.[docs]'
	@touch $@ $(VENV)/.run
