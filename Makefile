PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint docs constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/det-pipeline demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(TESTS)

# mypy cannot follow setuptools' mapping of assets/ into the package, so it reads a tree of links laid out as installed.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/det_pipeline
	ln -s "$(CURDIR)"/det_pipeline/* "$(CURDIR)"/assets "$(CURDIR)"/sql build/typed/det_pipeline/
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache det_pipeline

docs: install
	$(BIN)/python -m tests.generated_docs

# Names and versions only. Without its +cpu label, torch's pin lets pip take a CPU build where one is offered.
constraints:
	$(BIN)/pip list --format freeze --exclude det-pipeline --exclude pip --exclude setuptools | sed 's/+cpu$$//' > constraints.txt
