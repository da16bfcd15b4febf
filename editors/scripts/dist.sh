#!/bin/bash
# Usage: dist.sh [GOOS-GOARCH]
#
# Writes the archive, the Python wheel, the VS Code extension and their checksums.
# Those for this machine's platform go into dist/, and those for another into a folder below it.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

host=$(go env GOHOSTOS)-$(go env GOHOSTARCH)
platform=${1:-$host}
for_target() { GOOS=${platform%-*} GOARCH=${platform#*-} CGO_ENABLED=1 "$@"; }

program=veloq-lsp$(for_target go env GOEXE)
for_target packaging/build.sh "$stage/$program"
if [[ $platform == "$host" ]]; then
	out=$root/dist
	runnable=$stage/$program
else
	out=$root/dist/$platform
	runnable=$stage/for-this-machine
	go build -o "$runnable" ./cmd/veloq-lsp
fi
release=$("$runnable" --version | grep -Eo '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1)
name=veloq-lsp-$release-$platform
mkdir -p "$out" "$stage/$name/completions"
find "$out" -maxdepth 1 -type f -delete

cp LICENSE "$stage/$program" "$stage/$name"
cp -R editors/nvim "$stage/$name/nvim"
rm "$stage/$name/nvim/.luarc.json"
for_target editors/scripts/notices.sh server >"$stage/$name/THIRD-PARTY-NOTICES"
for shell in bash zsh fish; do
	"$runnable" completion "$shell" >"$stage/$name/completions/veloq-lsp.$shell"
done
tar -czf "$out/$name.tar.gz" -C "$stage" "$name"

go run ./packaging/wheel "$platform" "$release" "$out" "$stage/$program" LICENSE "$stage/$name/THIRD-PARTY-NOTICES"

# VS Code has Node's names for platforms.
target=${platform/amd64/x64}
target=${target/windows/win32}
cd editors/vscode
rm -rf dist
npm run --silent build
cp "$stage/$program" dist
cp "$root/LICENSE" .
for_target ../scripts/notices.sh server extension >THIRD-PARTY-NOTICES
npx --no vsce package "$release" --no-update-package-json --no-git-tag-version --no-dependencies \
	--allow-missing-repository --no-rewrite-relative-links --target "$target" --out "$out/veloq-$release-$target.vsix" >/dev/null

cd "$out"
packages=(*.tar.gz *.whl *.vsix)
if command -v sha256sum >/dev/null; then sha256sum -- "${packages[@]}"; else shasum -a 256 -- "${packages[@]}"; fi | tee SHA256SUMS
