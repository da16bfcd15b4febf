#!/bin/bash
# Usage: toolchain.sh amd64|arm64
#
# Prints the path of a C compiler that builds for that architecture and glibc 2.28, whatever this machine has.
# The first call installs it from conda-forge into .tools.
set -euo pipefail
cd "$(dirname "$0")/.."

case $1 in
amd64) subdir=linux-64 machine=x86_64 ;;
arm64) subdir=linux-aarch64 machine=aarch64 ;;
*)
	echo "There is no portable toolchain for $1." >&2
	exit 1
	;;
esac

prefix=$PWD/.tools/portable-$subdir
compiler=$prefix/bin/$machine-conda-linux-gnu-gcc
if [[ ! -x $compiler ]]; then
	micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
		"gxx_impl_$subdir=14" "sysroot_$subdir=2.28" patchelf >&2
fi
echo "$compiler"
