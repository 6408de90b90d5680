PYTHON ?= python3
BIN := .venv/bin
STUBS ?= libs/proto/src

.PHONY: run test lint protos

run: .venv/run
	$(BIN)/chambers demo

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/dev
	$(BIN)/buf lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	fresh=$$(mktemp -d) && $(MAKE) --silent protos STUBS=$$fresh && \
		diff -r -x __pycache__ -x __init__.py -x py.typed $$fresh/chambers $(STUBS)/chambers && rm -r $$fresh

protos: .venv/dev
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -I protos \
		--python_out=$(STUBS) --grpc_python_out=$(STUBS) --mypy_out=quiet:$(STUBS) --mypy_grpc_out=quiet:$(STUBS) \
		$(sort $(wildcard protos/chambers/*/v1/*.proto))

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/run: uv.lock | $(BIN)/uv
	$(BIN)/uv sync --quiet --frozen --inexact --compile-bytecode --no-dev
	@touch $@

.venv/dev: uv.lock | $(BIN)/uv
	$(BIN)/uv sync --quiet --frozen --inexact --compile-bytecode
	@touch $@
