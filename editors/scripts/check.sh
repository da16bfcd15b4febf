#!/bin/bash
# Lints both editor clients, and tests the packages in dist/ as a user would install them.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "== ESLint and tsc"
npm --prefix editors/vscode run --silent lint

echo "== The report's script"
bundle=analysis/internal/report/report.bundle.js
cp "$bundle" "$scratch/bundle.js"
npm --prefix editors/vscode run --silent bundle
if ! cmp -s "$bundle" "$scratch/bundle.js"; then
	echo "$bundle was out of date, and has been written again. Commit it." >&2
	exit 1
fi

echo "== Lua"
VIMRUNTIME=$(nvim --clean --headless -c 'lua io.write(vim.env.VIMRUNTIME)' -c quit) \
	lua-language-server --check editors/nvim --checklevel=Warning --logpath="$scratch/log" --metapath="$scratch/meta"

echo "== The archive, outside the checkout"
(cd dist && sha256sum --check --quiet SHA256SUMS)
(
	cd "$scratch"
	tar -xzf "$root"/dist/*.tar.gz --strip-components=1
	for file in LICENSE THIRD-PARTY-NOTICES nvim/plugin/veloq.lua; do test -s "$file"; done
	VELOQ_CACHE_DIR=$scratch/cache ./veloq-lsp demo example >demo.txt
	grep -q '█' demo.txt
	bash -n completions/veloq-lsp.bash
	./veloq-lsp __complete ch >completed.txt 2>/dev/null
	grep -q '^check' completed.txt
)

echo "== VS Code"
npm --prefix editors/vscode test --silent
