#!/bin/sh
# The editor clients' part of CI. It installs what it needs, and is the same as `make check-editors`.
set -eu
cd "$(dirname "$0")/.."
exec make -j2 -f editors/editors.mk check-editors
