package trace

import "sync"

// keptValues are what analyses have worked out of a trace's files, and keep for as long as the trace is open.
type keptValues struct{ byKey sync.Map }

// Keep returns a value that lasts as long as the trace, and is built when it is first needed. A failure is not kept.
// The key should be of a type of the caller's own, as a context's keys are.
func Keep[T any](t *Trace, key any, build func() (*T, error)) (*T, error) {
	slot, _ := t.loaded.kept.byKey.LoadOrStore(key, &lazy[*T]{})
	return slot.(*lazy[*T]).get(build)
}
