#!/bin/bash
# Prints the licences of the code that is built into the parts named: server, extension.
set -euo pipefail
cd "$(dirname "$0")/../.."

# Each of these prints a line of a name, a tab and a folder for every dependency.
server() {
	printf 'Go %s\t%s\n' "$(go env GOVERSION)" "$(go env GOROOT)"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}{{"\t"}}{{.Dir}}{{end}}{{end}}' ./cmd/veloq-lsp | sort -u
}

extension() {
	npm --prefix editors/vscode query .prod |
		node -e 'for (const p of JSON.parse(fs.readFileSync(0))) if (p.location) console.log(`${p.name} ${p.version}\t${p.path}`)'
}

cat <<'TEXT'
veloq-lsp is built from the software below, each under its own licence.

The DuckDB library in github.com/duckdb/duckdb-go-bindings is prebuilt, and holds further libraries, such as
fmt, RE2, zstd, miniz, mbedTLS, utf8proc, yyjson, libpg_query, jemalloc and ICU. Their licences are in
DuckDB's source, https://github.com/duckdb/duckdb, under third_party/ and extension/.
TEXT

shopt -s nullglob nocaseglob
for part in "$@"; do "$part"; done | while IFS=$'\t' read -r name dir; do
	printf '\n================================================================\n%s\n\n' "$name"
	files=("$dir"/licen[cs]e* "$dir"/copying* "$dir"/notice*)
	if [ ${#files[@]} = 0 ]; then
		# Some distributions move Go's own licence out of GOROOT.
		echo "warning: $name has no licence file in $dir" >&2
		echo "Its licence is in its source."
	else
		find "${files[@]}" -type f -exec cat {} +
	fi
done
