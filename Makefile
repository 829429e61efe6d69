PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-integration test-docs test-slow test-ecosystem lint wheel wheel-test docs course benchmarks

demo: .venv/.demo
	$(BIN)/twentyone demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

test-integration: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m "integration and not slow"

test-docs: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m slow tests/test_docs.py tests/test_reference.py

test-slow: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m "slow or not slow" --in-full --hypothesis-profile thorough

# These libraries hold some packages at older versions, so they get an environment of their own.
test-ecosystem: .venv/ecosystem/.installed
	.venv/ecosystem/bin/pytest -q tests/ecosystem

# The folders are one package only once they are installed, so mypy reads a built copy.
lint: wheel node_modules/.installed
	npm run --silent check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pip install -q --no-deps --no-compile --target build/typed build/*.whl
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p twentyone

wheel: .venv/.dev
	rm -rf build
	$(BIN)/pip wheel -q --no-deps --wheel-dir build .

wheel-test: wheel
	PYTHON=$(PYTHON) bash .ci/wheel build/*.whl

docs: .venv/.dev
	$(BIN)/python docs/make_reference.py
	$(BIN)/sphinx-build -q -W --keep-going -E docs site
	@echo "Open site/index.html"

course: .venv/.dev
	$(BIN)/python -m twentyone.course

benchmarks: .venv/.dev
	$(BIN)/python benchmarks/cold_start.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/solving.py
	$(BIN)/python benchmarks/watching.py
	$(BIN)/python benchmarks/self_play.py

node_modules/.installed: package.json package-lock.json
	npm ci --silent --no-audit --no-fund
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -c constraints.txt -e ".[sb3]"
	touch $@

.venv/ecosystem/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv/ecosystem
	.venv/ecosystem/bin/pip install -q -c constraints.txt -e ".[ecosystem]"
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@ .venv/.demo
