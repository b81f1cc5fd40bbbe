PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
EXAMPLE := examples/memory/tasks/orders-report

.PHONY: demo test lint docs runtimes bench

# One stamp for each set of extras, so that `make demo` installs no test tools.
$(VENV)/.has-product: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.has-test $(VENV)/.has-lint: $(VENV)/.has-%: $(VENV)/.has-product
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

demo: $(VENV)/.has-product
	$(BIN)/compose-overlay check examples/broken; test $$? -eq 1
	$(BIN)/compose-overlay check examples/memory
	$(BIN)/compose-overlay merge $(EXAMPLE) --origins
	$(BIN)/compose-overlay prompt $(EXAMPLE)

test: $(VENV)/.has-test
	$(BIN)/python -m pytest $(PYTEST_ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-product
	$(BIN)/compose-overlay explain --markdown > docs/rules.md

# The peers of the differential tests and the benchmark, from conda-forge, PyPI and npm.
.tools/compose:
	micromamba create --yes --quiet --prefix $(abspath $@) --channel conda-forge docker-compose 'nodejs>=22'

.tools/harbor/.installed:
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --channel conda-forge python=3.12 pip
	$(@D)/bin/python -m pip install --quiet harbor==0.26.0
	touch $@

.tools/peer: .tools/compose
	PATH="$(abspath $<)/bin:$$PATH" npm install --silent --prefix $@ yaml-language-server@2

runtimes: .tools/compose .tools/harbor/.installed

bench: $(VENV)/.has-product .tools/peer
	PATH="$(abspath .tools/compose)/bin:$$PATH" $(BIN)/python tests/bench/run.py $(BENCH_ARGS) \
		--peer .tools/peer/node_modules/.bin/yaml-language-server --compose .tools/compose/bin/docker-compose

-include vscode-extension/editors.mk
