PYTHON ?= python3
BIN := .venv/bin
CONDA_CREATE := $$(command -v micromamba || command -v mamba || command -v conda) create --yes --quiet \
	--override-channels --channel conda-forge
export PATH := $(CURDIR)/.tools/mongodb/bin:$(PATH)

.PHONY: demo demo-newest test test-deploy lint tools

demo: .venv/installed
	@$(BIN)/scrapy demo

demo-newest:
	rm -rf .tools/python
	$(CONDA_CREATE) --prefix $(CURDIR)/.tools/python python pip
	.tools/python/bin/python --version
	.tools/python/bin/python -m pip install --quiet .
	cd .tools/python && bin/yelpscrape demo

test: .venv/installed tools
	$(BIN)/pytest -n auto

test-deploy: .venv/installed tools .venv-scrapyd/installed .venv-airflow/installed .venv-prefect/installed
	$(BIN)/pytest -n 2 --dist loadfile -m deploy

lint: .venv/installed .tools/biome
	$(BIN)/pip install --quiet -e ".[lint]"
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	.tools/biome/bin/biome check --error-on-warnings

.tools/biome:
	$(CONDA_CREATE) --prefix $(CURDIR)/$@ biome=2.4

tools: .venv/installed
	@sh tests/get-tools.sh

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	@touch $@

# The engines pin libraries that clash, so each has an environment of its own. Scrapyd's keeps
# only the dependencies: it runs the deployed egg.
.venv-%/installed: deploy/requirements-%.txt pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet -r $< -e .
	$(if $(filter scrapyd,$*),.venv-$*/bin/pip uninstall --quiet --yes yelpscrape)
	@touch $@
