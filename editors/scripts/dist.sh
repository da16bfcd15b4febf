#!/bin/bash
# Writes into dist/ the archive and the VS Code extension for this machine's platform, and their checksums.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

program=veloq-lsp$(go env GOEXE)
go build -trimpath -ldflags='-s -w' -o "$stage/$program" ./cmd/veloq-lsp
release=$("$stage/$program" --version | grep -Eo '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1)
name=veloq-lsp-$release-$(go env GOOS)-$(go env GOARCH)
target=$(node -p 'process.platform + "-" + process.arch')
rm -rf dist
mkdir -p dist "$stage/$name/completions"

cp LICENSE "$stage/$program" "$stage/$name"
cp -R editors/nvim "$stage/$name/nvim"
rm "$stage/$name/nvim/.luarc.json"
editors/scripts/notices.sh server >"$stage/$name/THIRD-PARTY-NOTICES"
for shell in bash zsh fish; do
	"$stage/$program" completion "$shell" >"$stage/$name/completions/veloq-lsp.$shell"
done
tar -czf "dist/$name.tar.gz" -C "$stage" "$name"

cd editors/vscode
rm -rf dist
npm run --silent build
cp "$stage/$program" dist
cp "$root/LICENSE" .
../scripts/notices.sh server extension >THIRD-PARTY-NOTICES
npx --no vsce package "$release" --no-update-package-json --no-git-tag-version --no-dependencies \
	--allow-missing-repository --no-rewrite-relative-links --target "$target" --out "$root/dist/veloq-$release-$target.vsix" >/dev/null

cd "$root/dist"
if command -v sha256sum >/dev/null; then sha256sum -- *; else shasum -a 256 -- *; fi >"$stage/sums"
tee SHA256SUMS <"$stage/sums"
