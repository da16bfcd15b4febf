# Building needs Go and a C compiler. Linting also needs golangci-lint, which .ci/run installs.

.PHONY: build demo test lint docs

build:
	go build -o bin/veloq-lsp ./cmd/veloq-lsp

demo: build
	bin/veloq-lsp demo

# Tests that need Neovim or the reference data in ../shared are skipped without them, unless CI is set.
test:
	go test -race ./...

# The linter's cache holds findings by absolute path, under keys that two checkouts can share. Each keeps its own.
lint:
	go vet ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" golangci-lint run ./...

# Rewrites the generated references, docs/keys.md and docs/codes.md.
docs:
	UPDATE_DOCS=1 go test -count=1 -run TestReference ./analysis ./cmd/veloq-lsp

-include editors/editors.mk
-include bench/bench.mk
