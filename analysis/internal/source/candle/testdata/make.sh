#!/bin/sh
# Makes the fixtures of this folder again, with cargo. With the argument "record" it also records new traces.
set -eu
cd "$(dirname "$0")"
producer() { cargo run --quiet --manifest-path producer/Cargo.toml -- "$@"; }

if [ "${1:-}" = record ]; then
	for case in valid recompute failed nan killed; do
		producer record $case $case.jsonl
	done
	cp valid.jsonl ../../../../../examples/candle/before.jsonl
	mv recompute.jsonl ../../../../../examples/candle/after.jsonl
fi
for trace in *.jsonl; do
	[ "$trace" = killed.jsonl ] || producer view "$trace" "${trace%.jsonl}.view.json"
done
producer packet nan.jsonl nan.evidence.json
producer packet valid.jsonl nsight.evidence.json nsight
producer view valid.jsonl nsight.view.json nsight
