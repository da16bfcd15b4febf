package evidence

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/testenv"
)

var producer = flag.String("producer", "", "the built program of testdata/producer, to compare generated traces with")

// TestGeneratedTraces reads valid traces full of ties, and spoilt copies of them and of the fixtures.
// With -producer each must also be refused, or be viewed, exactly as the crate does it.
func TestGeneratedTraces(t *testing.T) {
	dir := t.TempDir()
	var samples []string
	for _, name := range fixtures(t, ".jsonl") {
		samples = append(samples, fixture(t, name))
	}
	testenv.Property(t, func(t *rapid.T) {
		g := generator{t}
		text := g.validTrace()
		if c := Read([]byte(text)); !c.Packet.Health.Valid {
			t.Fatalf("issues in a valid trace: %v\n%s", c.Packet.Health.Issues, text)
		}
		if g.upTo(1) == 1 {
			text = pick(g, samples...)
		}
		for range g.upTo(2) {
			text = g.spoil(text)
		}
		t.Log(text)
		c := Read([]byte(text))
		checkSanity(t, c, len(text))
		if *producer != "" {
			compareWithCrate(t, c, text, dir)
		}
	})
}

func compareWithCrate(t *rapid.T, c *Capture, text, dir string) {
	in, out := filepath.Join(dir, "trace.jsonl"), filepath.Join(dir, "view.json")
	if err := os.WriteFile(in, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	said, err := exec.Command(*producer, "view", in, out).CombinedOutput()
	refused := len(c.Faults) > 0 || slices.ContainsFunc(c.Packet.Health.Issues, func(i Issue) bool { return i.Code == "duplicate_node_id" })
	if refused != (err != nil) {
		t.Fatalf("our faults: %v\nthe crate: %v %s", c.Faults, err, said)
	}
	if !refused {
		want, err := os.ReadFile(out)
		if err != nil {
			t.Fatal(err)
		}
		wantView(t, c, string(want))
	}
}

// checkSanity checks what holds of any capture, however damaged.
func checkSanity(t reporter, c *Capture, size int) {
	t.Helper()
	all := slices.Clone(c.Faults)
	for _, issue := range c.Packet.Health.Issues {
		all = append(all, issue.Diagnostic())
	}
	for _, d := range all {
		if d.Span.Start < 0 || d.Span.End < d.Span.Start || d.Span.End > size {
			t.Fatalf("%s lies at %v, outside the %d bytes", d.Code, d.Span, size)
		}
	}
	if c.Raw && c.Packet.Health.Valid == slices.ContainsFunc(all, func(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Error }) {
		t.Fatalf("valid is %v with %v", c.Packet.Health.Valid, all)
	}
	if g := c.Graph; g != nil && len(g.Walk) != len(g.Nodes) {
		t.Fatalf("the walk has %d of %d nodes", len(g.Walk), len(g.Nodes))
	}
	if payload, err := c.Packet.View(); err != nil || !json.Valid(payload) {
		t.Fatalf("the payload is no JSON: %v", err)
	}
}

type generator struct{ *rapid.T }

func (g generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.T, "n") }

func pick[T any](g generator, values ...T) T { return values[g.upTo(len(values)-1)] }

func (g generator) encode(records []any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	for _, record := range records {
		if err := encoder.Encode(record); err != nil {
			g.Fatal(err)
		}
	}
	return text.String()
}

func (g generator) validTrace() string {
	coverage := func() string { return pick(g, "complete", "partial", "none") }
	records := []any{object{
		"kind": "meta", "schema": traceSchema, "run_id": "r", "correlation_id": "c", "entrypoint": "main", "phase": pick(g, "train", "infer"),
		"timestamp": "t", "capture_step": 1, "warmup_steps": 0, "device": "cpu", "timing_mode": "host", "tags": object{},
		"capture_contract": object{
			"measurement_scope": "unknown", "operations": coverage(), "activations": coverage(), "tensors": coverage(),
			"logical_memory": coverage(), "physical_memory": coverage(), "device_timing": coverage(),
		},
	}}
	emit := func(kind string, record object) { record["kind"], records = kind, append(records, record) }
	type window struct {
		id         string
		start, end int
	}
	within := func(w window) (start, end int) {
		start = w.start + g.upTo(w.end-w.start)
		return start, w.end - g.upTo(w.end-start)
	}
	const length, unit = 24, 123_457
	tensor, name, device := func() string { return pick(g, "x", "y", "z") }, func() string { return pick(g, "add", "a::mul") }, func() string { return pick(g, "cpu", "cuda:0") }
	category := func() string { return pick(g, "activation", "activation", "gradient") }

	spans, n := []window{{"s1", 0, length}}, 1+g.upTo(11)
	measured := g.upTo(n - 1)
	for i := range n {
		start := object{"name": name(), "span_kind": pick(g, "function", "module", "op"), "measured": i == measured}
		if i > 0 {
			parent := pick(g, spans...)
			from, to := within(parent)
			spans, start["parent_id"] = append(spans, window{fmt.Sprint("s", i+1), from, to}), parent.id
		}
		w := spans[i]
		start["id"], start["start_ns"] = w.id, w.start*unit
		emit("span_start", start)
		emit("span_end", object{"id": w.id, "duration_ns": (w.end - w.start) * unit})
	}
	for range g.upTo(8) {
		w := pick(g, spans...)
		from, to := within(w)
		emit("op", object{
			"span_id": w.id, "op_name": name(), "inputs": []string{tensor(), tensor()}, "output": pick[any](g, tensor(), nil), "shape": pick(g, []int{2, 3}, []int{}),
			"dtype": pick(g, "f32", "q4"), "device": device(), "timestamp_ns": from * unit, "duration_ns": (to - from) * unit, "input_dense_bytes": 0,
		})
	}
	for range g.upTo(3) {
		emit("tensor", object{"span_id": pick(g, spans...).id, "tensor_id": tensor(), "label": pick[any](g, nil, name()), "shape": []int{3}, "dtype": "f16", "device": device(), "category": category()})
		emit("device_interval", object{"span_id": pick(g, spans...).id, "device": device(), "stream_id": "0", "clock_id": pick(g, "a", "b"), "backend": "b", "start_ns": g.upTo(9), "duration_ns": 1 + g.upTo(9)})
		emit("device_memory", object{"timestamp_ns": g.upTo(3), "device": device(), "used_bytes": g.upTo(2), pick(g, "free_bytes", "reserved_bytes", "capacity_bytes"): g.upTo(2)})
		x := rapid.Float64Range(0, 1e15).Draw(g.T, "x")
		emit("tensor_stats", object{"span_id": "s1", "label": "loss", "shape": []int{}, "dtype": "f32", "elements": 1, "non_finite": 0, "rms": x, "abs_max": math.Sqrt(x), "mean": -1 / (x + 3)})
	}
	for i := range g.upTo(8) {
		w := pick(g, spans...)
		from, _ := within(w)
		event := object{
			"timestamp_ns": from * unit, "storage_id": fmt.Sprint(i), "tensor_id": tensor(), "span_id": w.id, "op_name": pick[any](g, name(), nil),
			"device": device(), "bytes": pick[uint64](g, 8, 16, 0, 32, 64, math.MaxUint64), "action": "alloc", "dtype": "f32", "category": category(),
		}
		emit("memory", event)
		for _, action := range []string{"alloc", "free"} {
			if g.upTo(2) < 2 {
				event, from = maps.Clone(event), from+g.upTo(length-from)
				event["action"], event["tensor_id"], event["span_id"], event["timestamp_ns"] = action, action, "s1", from*unit
				emit("memory", event)
			}
		}
	}
	emit("terminal", object{"outcome": "complete", "timestamp_ns": length * unit})
	return g.encode(records)
}

// spoil drops or repeats a record, fails the capture, or changes one value at any depth.
func (g generator) spoil(text string) string {
	var records []any
	for line := range strings.Lines(text) {
		records = append(records, decode(g, line))
	}
	i := g.upTo(len(records) - 1)
	switch g.upTo(7) {
	case 5:
		records = slices.Delete(records, i, i+1)
	case 6:
		records = slices.Insert(records, i, records[g.upTo(len(records)-1)])
	case 7:
		records[len(records)-1] = object{"kind": "terminal", "outcome": "failed", "timestamp_ns": 1 << 40, "reason": "stopped"}
	default:
		records[i] = g.change(records[i])
	}
	return g.encode(records)
}

func (g generator) change(value any) any {
	switch v := value.(type) {
	case object:
		if len(v) > 0 {
			key := pick(g, sortedKeys(v)...)
			if v[key] = g.change(v[key]); v[key] == nil && g.upTo(1) == 0 {
				delete(v, key)
			}
		}
		return v
	case []any:
		if len(v) > 0 {
			i := g.upTo(len(v) - 1)
			v[i] = g.change(v[i])
			return pick(g, v, append(slices.Clone(v), v[0]), v[1:])
		}
	case string:
		return pick[any](g, "s2", " ", "s1", "s3", "x", "head", "complete", "partial", "zero", "missing", "inactive", "data_conditional", "free", "tensor/x", nil, 1)
	case json.Number:
		return pick[any](g, 0, 1, 2, 300, uint64(math.MaxUint64), -1, 0.5, nil)
	case bool:
		return !v
	}
	return pick[any](g, nil, "x")
}
