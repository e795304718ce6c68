PYTHON ?= python3
BIN := .venv/bin
FIGURES ?= headline
# Installing leaves bytecode to the first import, which must then be able to keep it.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo compile test test-slow lint format figures

demo: .venv/installed
	$(BIN)/fml run keyhunt --out out/demo

compile: .venv/installed-dev
	$(BIN)/fml compile

test: compile
	$(BIN)/pytest -m "not slow" -n 2 --dist loadfile

test-slow: compile
	$(BIN)/pytest -m slow -n 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build --site-dir out/site

format: .venv/installed-dev
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

figures: compile
	$(BIN)/python benchmarks/figures.py $(FIGURES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	touch .venv/installed $@
