# Set-up only. The science is in the Snakefile.
# The first Python that every pinned package has a wheel for, or else python3.
HAS_WHEELS := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
    $$name -c '$(HAS_WHEELS)' 2>/dev/null && echo $$name && exit; done; echo python3)
BIN := .venv/bin
READY := .venv/.installed
# Idle threads sleep, since other workers want their cores. Files start in tests/conftest.py's order.
PYTEST := OPENBLAS_THREAD_TIMEOUT=4 OMP_WAIT_POLICY=passive $(BIN)/python -m pytest \
    --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-quick lint install

demo: $(READY)
	$(BIN)/python -m sdlrepro demo

test: $(READY)
	$(PYTEST)

test-quick: $(READY)
	$(PYTEST) -m 'not slow'

lint: $(READY)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/python -m snakefmt --check Snakefile workflow/rules

install: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) .ci/check_python.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=26'  # older ones take over twice as long
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
