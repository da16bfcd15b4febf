package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCopiesFollowEachOther(t *testing.T) {
	const text = `{"distributedInfo": {"rank": 0, "world_size": 2}, "traceEvents": [
{"name": "ProfilerStep#7", "ts": 100.5, "dur": 9, "args": {"External id": 0}},
{"cat": "kernel", "name": "a.py(3): f", "ts": 103, "dur": 1.25, "args": {"correlation": 5}}
], "id": 1}`
	const want = `{"distributedInfo": {"rank": 3, "world_size": 8}, "traceEvents": [
{"name": "ProfilerStep#7", "ts": 100.5, "dur": 9, "args": {"External id": 0}},
{"cat": "kernel", "name": "a.py(3): f", "ts": 103, "dur": 1.25, "args": {"correlation": 5}},
{"name": "ProfilerStep#8", "ts": 111.5, "dur": 9, "args": {"External id": 0}},
{"cat": "kernel", "name": "a.py(4): f", "ts": 114, "dur": 1.25, "args": {"correlation": 6}}
], "id": 1}`
	tile, err := parseTile([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := tile.asRank(3, 8).write(&got, 2); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(kernels{"a.py(3): f": {Count: 1, Total: 1250}}, tile.kernels); diff != "" {
		t.Error(diff)
	}
}

func TestAnswersMustAgree(t *testing.T) {
	held := kernels{"gemm": {Count: 2, Total: 1000}}
	for rows, agrees := range map[string]bool{
		`{"axes": {"name": "gemm"}, "count": 2, "total_ns": 1002}`: true,
		`{"axes": {"name": "gemm"}, "count": 2, "total_ns": 1003}`: false,
		`{"axes": {"name": "gemm"}, "count": 3, "total_ns": 1000}`: false,
		`{"axes": {"name": "conv"}, "count": 2, "total_ns": 1000}`: false,
		``: false,
	} {
		if err := held.agree([]byte(`{"data": {"rows": [` + rows + `]}}`)); (err == nil) != agrees {
			t.Errorf("%s: got %v", rows, err)
		}
	}
}
