PYTHON ?= python3
BIN := .venv/bin
# Where kernels look for "python". Quoted, because the clone's path may hold spaces.
RUN := PATH="$$PWD/$(BIN):$$PATH" python

.PHONY: lab test lint notebooks

lab: .venv/lab-installed
	$(RUN) -m jupyterlab --ip=127.0.0.1 --allow-root --ServerApp.root_dir=. --ContentsManager.preferred_dir=notebooks $(ARGS)

test: .venv/test-installed
	$(RUN) -m pytest --nbval --nbval-current-env tests bayes_helpers notebooks

lint: .venv/test-installed
	$(RUN) -m ruff check
	$(RUN) -m ruff format --check
	$(RUN) -m mypy

notebooks: .venv/lab-installed
	$(RUN) tools/refresh_notebooks.py notebooks/*.ipynb

.venv/lab-installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one: make lab PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt
	touch $@

.venv/test-installed: tests/requirements.txt .venv/lab-installed
	$(BIN)/python -m pip install -r tests/requirements.txt
	touch $@
