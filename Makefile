PYTHON ?= python3
VENV ?= .venv
TESTS ?= tests/selfother_stats tests/models tests/test_stacks.py
LLAMA := $(or $(SELFOTHER_LLAMA_SERVER),$(shell command -v llama-server),.venv-llama/bin/llama-server)
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo lint check test schemas test-without-torch docs bench bench-sizes gpu-check calibrate

demo: $(VENV)/.installed-collect
	$(BIN)/selfother run tutored-self -o runs/demo

lint: $(VENV)/.installed-collect,dev,dev-collect
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow" tests/selfother_stats tests/models

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# For a second environment, such as another Python: make test-without-torch PYTHON=python3.12 VENV=.venv-other
test-without-torch: $(VENV)/.installed-dev
	$(BIN)/pytest $(TESTS)

schemas: $(VENV)/.installed-collect,dev,dev-collect
	$(BIN)/python docs/schemas/write.py

docs: $(VENV)/.installed-docs
	$(BIN)/mkdocs build --strict

bench: $(VENV)/.installed-bench $(VENV)/.installed-bench-collect $(LLAMA)
	@SELFOTHER_LLAMA_SERVER=$(abspath $(LLAMA)) $(BIN)/python benchmarks/every_speed.py

bench-sizes: $(VENV)/.installed-bench-collect
	$(BIN)/python benchmarks/analysis_growth.py
	$(BIN)/python benchmarks/import_speed.py
	$(BIN)/python benchmarks/collection_memory.py

# It installs nothing, so that it runs on a node with no network, beside that machine's own CUDA build of torch.
gpu-check:
	PYTHONPATH=. $(or $(wildcard $(BIN)/python),$(PYTHON)) benchmarks/gpu_check.py $(OPTIONS)

.venv-llama/bin/llama-server:
	micromamba create --yes --quiet --prefix $(abspath .venv-llama) --channel conda-forge "llama.cpp=*=cpu*"

calibrate: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/calibration.py
	$(BIN)/python benchmarks/did_coverage.py
	$(BIN)/python benchmarks/k_info_coverage.py
	$(BIN)/python benchmarks/misleading_pools.py
	$(BIN)/python benchmarks/claim_coverage.py
	$(BIN)/python benchmarks/sbc.py
	$(BIN)/python benchmarks/pool_coverage.py
	$(BIN)/python benchmarks/injection_calibration.py
	$(BIN)/python benchmarks/prediction_calibration.py

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[$*]"
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
