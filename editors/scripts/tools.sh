#!/bin/bash
# Installs the programs that test the editor clients: from conda-forge into .tools/editors, and Debian's Chromium.
# A program that is already on PATH is used as it is.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/.tools/editors
PATH=$PATH:$tools/bin

chromium() {
	type -P chromium >/dev/null && return
	if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
		echo "Install Chromium, so that chromium is on PATH." >&2
		return 1
	fi
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
}

# Each program gets a prefix of its own, so that code-server's Node.js does not replace the machine's.
conda() {
	local program=${1%=*}
	command -v "$program" >/dev/null && return
	if ! command -v micromamba >/dev/null; then
		echo "Install $program, or micromamba, which installs it here." >&2
		return 1
	fi
	micromamba create -y -q -p "$tools/$program" -c conda-forge "$1"
	mkdir -p "$tools/bin"
	printf '#!/bin/sh\nPATH="%s:$PATH" exec %s "$@"\n' "$tools/$program/bin" "$program" >"$tools/bin/$program"
	chmod +x "$tools/bin/$program"
}

chromium &
installing=$!
conda code-server=4.114.0
conda nvim=0.12.2
conda lua-language-server=3.17.1
wait "$installing"
