PYTHON ?= python3
BENCH ?= speed
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
INSTALL := .venv/bin/uv pip install --quiet --python .venv/bin/python --compile-bytecode

.PHONY: repro test lint check bench pins

repro: .venv/.installed .git
	@.venv/bin/python -m compileall -q src stages
	.venv/bin/dvc repro

# The slow tests sit together in tests/project, so an idle worker must take some over.
test: repro .venv/.installed-dev
	.venv/bin/pytest -n auto --dist worksteal

lint: .venv/.installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

check: .venv/.installed
	.venv/bin/ridgeway check

# A forced BLAS kernel would slow both sides.
bench: .venv/.installed
	$(INSTALL) -r requirements-dev.txt -e ".[bench]"
	@.venv/bin/python -m compileall -q src stages
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE .venv/bin/python -m benchmarks.$(BENCH) $(CASES)

# Pin the newest versions that pyproject.toml allows.
COMPILE := .venv/bin/uv pip compile --quiet --universal --python-version 3.11 \
	--fork-strategy fewest --no-header --no-annotate pyproject.toml
pins: .venv/bin/uv
	$(COMPILE) > requirements.txt
	{ echo "-r requirements.txt"; \
	  $(COMPILE) --extra dev -c requirements.txt | grep -vxFf requirements.txt; } > requirements-dev.txt

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv

.venv/.installed: requirements.txt pyproject.toml | .venv/bin/uv
	$(INSTALL) -r requirements.txt -e .
	@touch $@

.venv/.installed-dev: requirements-dev.txt .venv/.installed
	$(INSTALL) -r requirements-dev.txt
	@touch $@

# DVC needs a git repository, and a ZIP download has none.
.git:
	git init --quiet
