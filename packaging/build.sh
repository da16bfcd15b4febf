#!/bin/bash
# Usage: build.sh OUTPUT
#
# Builds the program that goes into the packages, for GOOS and GOARCH.
# For Linux it needs only glibc 2.28 to run. Without micromamba, this machine's own compiler is used instead.
set -euo pipefail
output=$1
cd "$(dirname "$0")/.."

if [[ $(go env GOOS) != linux ]]; then
	exec go build -trimpath -ldflags='-s -w' -o "$output" ./cmd/veloq-lsp
fi
if ! command -v micromamba >/dev/null; then
	echo "warning: without micromamba, the program needs this machine's glibc and libstdc++, or newer ones" >&2
	exec go build -trimpath -ldflags='-s -w' -o "$output" ./cmd/veloq-lsp
fi

compiler=$(packaging/toolchain.sh "$(go env GOARCH)")

# DuckDB's driver passes -lstdc++ itself, so -static-libstdc++ has no effect.
# The linker takes the static library if the first folder on its path holds no other.
static=$(mktemp -d)
trap 'rm -rf "$static"' EXIT
ln -s "$("$compiler" -print-file-name=libstdc++.a)" "$static"

CGO_ENABLED=1 CC="'$compiler'" CXX="'${compiler%gcc}g++'" \
	go build -trimpath -ldflags="-s -w -extldflags '-L$static -static-libgcc'" -o "$output" ./cmd/veloq-lsp

# That compiler tells the program to look for libraries in the compiler's own folder.
"$(dirname "$compiler")/patchelf" --remove-rpath "$output"
