#!/bin/bash
# Usage: check.sh amd64|arm64 FOLDER
#
# Tests the Linux packages in a folder, outside the checkout. The archive's program runs under glibc 2.28, through
# qemu-user if it is for another architecture. A wheel for this machine is installed in a new virtual environment.
set -euo pipefail
arch=$1
packages=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."
compiler=$(packaging/toolchain.sh "$arch")
sysroot=$("$compiler" -print-sysroot)
native=$([[ $arch == "$(go env GOHOSTARCH)" ]] && echo yes || echo no)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Runs the demo and a comparison with the program that the arguments start, from an empty cache.
answers() {
	rm -rf cache example
	VELOQ_CACHE_DIR=$scratch/cache "$@" demo example >demo.txt
	grep -q 'rank 2 late' demo.txt
	VELOQ_CACHE_DIR=$scratch/cache "$@" run example/pytorch/cpu >comparison.txt
	grep -q 'aten::tanh' comparison.txt
}

echo "== The archive's program, under glibc 2.28"
tar -xzf "$packages"/*.tar.gz --strip-components=1
loader=("$sysroot"/lib64/ld-linux-*.so.?)
under_old_glibc=("${loader[0]}" --inhibit-cache --library-path "$sysroot/lib64:$sysroot/usr/lib64")
if [[ $native == no ]]; then
	machine=$(basename "$compiler")
	under_old_glibc=("qemu-${machine%%-*}" "${under_old_glibc[@]}")
fi
"${under_old_glibc[@]}" "$sysroot/lib64/libc.so.6" | grep 'release version 2\.28'
# The loader would fall back on this machine's libraries, so none may come from there.
"${under_old_glibc[@]}" --list ./veloq-lsp >libraries.txt
if grep '=>' libraries.txt | grep -vF "$sysroot"; then
	echo "The program needs these libraries, which are not part of glibc." >&2
	exit 1
fi
answers "${under_old_glibc[@]}" ./veloq-lsp

echo "== The wheel"
wheel=("$packages"/*-manylinux_2_28_*.whl)
test -f "${wheel[0]}"
if [[ $native == yes ]]; then
	"${PYTHON:-python3}" -m venv environment
	environment/bin/pip install --quiet --no-index --disable-pip-version-check "${wheel[0]}"
	answers environment/bin/veloq-lsp
else
	"${PYTHON:-python3}" -m zipfile -e "${wheel[0]}" wheel
	cmp wheel/*.data/scripts/veloq-lsp veloq-lsp
fi
