PYTHON ?= python3
PYTHON_313 ?= python3.13
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock

# The tests start hundreds of processes, which would each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all test-3.13 lint benchmarks reference site lock

demo: .venv/core
	$(BIN)/python examples/demo.py

test: .venv/dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

test-all: test
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -m slow --numprocesses 2 --dist loadfile

# The core install alone, and then with what the tests of the core, files and compatibility import.
INSTALL_313 := $(BIN)/uv pip install --quiet --python .venv/3.13 --constraint requirements.lock
test-3.13: .venv/dev
	$(PYTHON_313) -c 'import sys; assert sys.version_info[:2] == (3, 13), sys.version'
	$(PYTHON_313) -m venv --clear --without-pip .venv/3.13
	$(INSTALL_313) --editable .
	.venv/3.13/bin/python examples/demo.py > /dev/null
	$(INSTALL_313) --editable ".[files,learn,llm]" pytest pytest-xdist \
		aiohttp duckdb jinja2 mypy pandas polars requests
	OTHER_PYTHON=$(BIN)/python OMP_NUM_THREADS=1 .venv/3.13/bin/pytest -q \
		--numprocesses auto --maxprocesses 4 --dist loadfile \
		-k "not askless.integrations" $(addprefix tests/,logic api runtime files compatibility)

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

benchmarks: .venv/dev
	$(INSTALL) --group benchmarks
	$(BIN)/python benchmarks/page.py $(DATA)

reference: .venv/dev
	$(BIN)/python tools/reference.py

site: .venv/dev
	$(BIN)/mkdocs build --strict

lock: .venv/dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/core: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --upgrade "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

.venv/dev: .venv/core
	$(INSTALL) --editable ".[datatrove,files,learn,llm,plot,ray,remote]" --group dev
	touch $@
