# Needs only Python and make: where uv is missing, it is installed into .tools.
PYTHON ?= python3
UV ?= $(or $(shell command -v uv),.tools/bin/uv)
RUN = $(UV) run --frozen
# Where Python may not cache bytecode, verifiers takes four times as long to import.
COMPILE = --compile-bytecode
# One of core, curvebench_hard, blind_cartographer and object_detection_vl, to test only that part.
PART ?=

.PHONY: setup setup-real demo test test-all test-real gate transfer learn learn-vision dist lint bench fuzz

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv

setup: $(filter .tools/bin/uv,$(UV))
	$(UV) sync --frozen --inexact --quiet $(COMPILE)

demo: setup
	$(RUN) visgeo run smoke -m baseline -m baseline-blind

test: setup
	$(RUN) pytest -n auto --maxprocesses 4 --dist worksteal tests/$(PART)

# The slow checks; with `make test`, that is all of them but the real models'.
test-all: setup
	UV=$(abspath $(UV)) $(RUN) $(COMPILE) --group slow pytest -m slow -n 2 --dist loadfile --no-loadscope-reorder

# Holds the baselines to their committed scores on standard, and on a sample of frontier.
# After a change that is meant to move them, add GATE=--update.
gate: setup
	rm -rf outputs/gate outputs/gate-frontier
	$(RUN) visgeo run standard -m baseline -m baseline-blind -o outputs/gate
	$(RUN) visgeo gate outputs/gate -m baseline --reference tests/references/baseline.json $(GATE)
	$(RUN) visgeo gate outputs/gate -m baseline-blind --reference tests/references/baseline-blind.json $(GATE)
	$(RUN) visgeo run frontier -a '{"size": 12}' -m baseline -o outputs/gate-frontier
	$(RUN) visgeo gate outputs/gate-frontier --reference tests/references/baseline-frontier.json $(GATE)

# By pip, in a venv of its own, so that the workspace never holds torch. TORCH can name a CPU build.
TORCH ?= torch==2.13.0
setup-real:
	test -d .venv-real || $(PYTHON) -m venv .venv-real
	.venv-real/bin/pip install --quiet $(TORCH)
	.venv-real/bin/pip install --quiet ".[local,trl]" hypothesis num2words peft pytest

test-real: setup-real
	.venv-real/bin/pytest -m real -s tests/real

# FOLDERS are datasets of labelled drawings. FLAGS="--help" lists the other choices.
transfer: setup-real
	.venv-real/bin/python -m benchmarks.transfer $(FOLDERS) $(FLAGS)

# The recipes of docs/learning.md. HOLDOUT=blocks holds out whole regions.
HOLDOUT ?= cells
learn: setup-real
	rm -rf outputs/learn-$(HOLDOUT)
	PATH="$(abspath .venv-real/bin):$$PATH" sh recipes/geography.sh outputs/learn-$(HOLDOUT) $(HOLDOUT)

learn-vision: setup-real
	rm -rf outputs/learn-vision
	PATH="$(abspath .venv-real/bin):$$PATH" sh recipes/vision.sh outputs/learn-vision

# A wheel, a source archive and a folder for each environment, all with the core inside.
DIST ?= dist
dist: $(filter .tools/bin/uv,$(UV))
	for folder in environments/*; do \
	  name=$$(basename $$folder | tr - _); \
	  rm -rf $(DIST)/$$name $(DIST)/$$name[-_]*; mkdir -p $(DIST)/$$name; \
	  $(UV) build --quiet $$folder --out-dir $(DIST) || exit 1; \
	  tar -xzf $(DIST)/$$name*.tar.gz -C $(DIST)/$$name --strip-components 1 --exclude PKG-INFO || exit 1; \
	done

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports --no-cache

bench: setup
	$(RUN) $(COMPILE) --exact --group bench python -m benchmarks $(ONLY)

SECONDS ?= 30
fuzz: setup
	$(RUN) --group fuzz python -m tests.fuzz.run $(SECONDS) $(ONLY)
