# Building needs Go and a C compiler. Linting also needs golangci-lint, Ruff and mypy, which .ci/run installs.

.PHONY: build demo test lint lint-python docs

build:
	go build -o bin/veloq-lsp ./cmd/veloq-lsp

demo: build
	bin/veloq-lsp demo

# Tests that need Neovim, PyTorch or the reference data in ../shared are skipped without them, unless CI is set.
test:
	@test -n "$$VELOQ_TEST_PYTHON" || echo "Skipping the tests of capture that need PyTorch: VELOQ_TEST_PYTHON names no Python that has it."
	@echo "The packages are not tested here: 'make check-dist' does that, and needs micromamba, Node.js and Python."
	go test -race ./...

# The linter's cache holds findings by absolute path, under keys that two checkouts can share. Each keeps its own.
lint:
	go vet ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" golangci-lint run ./...

# ruff.toml says which files are checked. mypy must run in a Python that has PyTorch.
lint-python:
	ruff check
	ruff format --check
	mypy $$(ruff check --show-files)

# Rewrites the generated references, docs/keys.md and docs/codes.md.
docs:
	UPDATE_DOCS=1 go test -count=1 -run TestReference ./analysis ./cmd/veloq-lsp

-include editors/editors.mk
-include packaging/packaging.mk
-include bench/bench.mk
