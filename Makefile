# `make demo`, `make paper` and `make test` need only Python 3.11 and make.
# Pass options on with ARGS, as in: make paper ARGS="--geo-mirror /data/geo"

PYTHON ?= $(shell command -v python3.11 || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo paper slides install test lint cluster-test cluster-benchmark schema pins

demo paper slides: install
	$(BIN)/cssam $@ $(ARGS)

install: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# These two need root, and Debian's slurm-wlm, munge and iproute2.
WITH_SLURM := PYTHONPATH=$(abspath $(VENV))/slurm-plugin tests/cluster/with-slurm

cluster-test: $(VENV)/.installed-slurm
	$(WITH_SLURM) $(BIN)/pytest tests/cluster $(ARGS)

cluster-benchmark: $(VENV)/.installed-slurm
	$(WITH_SLURM) $(BIN)/python -m benchmarks cluster

$(VENV)/.installed: pyproject.toml envs/requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) --requirement envs/requirements.txt
	$(PIP) --no-deps --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed envs/requirements-dev.txt
	$(PIP) --requirement envs/requirements-dev.txt
	touch $@

# The plugin goes in a folder of its own, which only the test cluster puts on Python's path.
$(VENV)/.installed-slurm: $(VENV)/.installed-dev envs/requirements-slurm.txt
	$(PIP) --no-deps --upgrade --target $(VENV)/slurm-plugin --requirement envs/requirements-slurm.txt
	touch $@

# After a change to src/cssam/core/settings.py or to the catalogue of tests.
schema: install
	$(BIN)/python -m cssam.core.config.schema

# After a change to the dependencies in pyproject.toml. Needs uv.
COMPILE := uv pip compile pyproject.toml --quiet --no-header --no-annotate --universal --python-version 3.11
pins:
	$(COMPILE) --output-file envs/requirements.txt
	for extra in dev slurm; do \
	  $(COMPILE) --extra $$extra --constraint envs/requirements.txt \
	    | grep -vxFf envs/requirements.txt > envs/requirements-$$extra.txt || exit 1; \
	done
