PYTHON ?= python3
BIN := .venv/bin
STUBS ?= libs/proto/src
WEB := libs/web
NODE_ADAPTER := examples/node-adapter

.PHONY: run test bench lint web-lint protos

run: .venv/run
	$(BIN)/chambers demo

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadfile

bench: .venv/dev
	$(BIN)/python -m bench $(ONLY)

lint: .venv/dev web-lint
	$(BIN)/buf lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	fresh=$$(mktemp -d) && $(MAKE) --silent protos STUBS=$$fresh && \
		diff -r -x __pycache__ -x __init__.py -x py.typed $$fresh/chambers $(STUBS)/chambers && rm -r $$fresh

ifeq ($(shell command -v node >/dev/null && command -v npm),)
web-lint:
	@echo "Skipped tsc and eslint in $(WEB) and $(NODE_ADAPTER): Node is not installed."
else
web-lint: $(WEB)/node_modules/.package-lock.json $(NODE_ADAPTER)/node_modules/.package-lock.json
	cd $(WEB) && npm run --silent build && npm run --silent lint
	cd $(NODE_ADAPTER) && npm run --silent build && npm run --silent lint
endif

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

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@
