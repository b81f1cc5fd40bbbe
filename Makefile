PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
EXAMPLE := examples/memory/tasks/orders-report

.PHONY: demo test lint docs bench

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

-include vscode-extension/editors.mk
