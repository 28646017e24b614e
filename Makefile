PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-parts test-all test-gpu lint benchmark clean

install: .venv/.installed

demo: .venv/.installed
	$(BIN)/watchlist demo

test: .venv/.dev
	$(BIN)/pytest -n auto -m "not parts and not gpu"

# Against a real RTSP server, Redis, broker, Prometheus and browser, and the reference libraries.
test-parts: .venv/.dev
	tests/install-parts
	$(BIN)/pytest -n auto -m parts

test-all: test test-parts

# Needs an NVIDIA card, and the gpu extra. docs/gpu.md has the way for a machine with no network.
test-gpu: .venv/.dev
	$(BIN)/pytest -m gpu

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.dev
	$(BIN)/python -m benchmarks.speed

clean:
	rm -rf .venv build dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e '.[demo]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed
