package advise

import (
	"slices"
	"strings"
	"sync"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

var (
	kernelTypes   = trace.TypesOf(tables.Kernel)
	operatorTypes = trace.TypesOf(tables.Operator)
	// rangeTypes are those of record_function ranges, which old versions of PyTorch recorded as operators.
	rangeTypes = trace.TypesOf(tables.Annotation, tables.Operator)
)

// A rank is what the rules look at: one graph, and what several of them need to know of it. It is safe for concurrent use.
type rank struct {
	dependency.Scope
	trace *trace.Trace

	length   int64        // The sum of the windows.
	hostPath interval.Set // The host's own time on their critical path.

	streams    [][]dependency.Event // The device work of the windows.
	kernels    []dependency.Event   // The compute kernels among it.
	kernelTime int64

	// These are worked out when a rule first needs them.
	loading, warmingUp, churning func() []dependency.Event
	hostPieces                   func() hostPieces
	contexts                     func() (*contexts, error)
	signatures                   func() (map[int64]*tables.Signature, error)
}

func newRank(t *trace.Trace, scope dependency.Scope) *rank {
	r := &rank{
		Scope: scope, trace: t,
		length: dependency.Length(scope.Chosen), hostPath: scope.HostPath(scope.Chosen), streams: scope.Streams(scope.Chosen),
	}
	for _, stream := range r.streams {
		r.kernels = slices.Grow(r.kernels, len(stream))
		for _, work := range stream {
			if r.isCompute(work) {
				r.kernels = append(r.kernels, work)
			}
		}
	}
	r.kernelTime = r.Duration(r.kernels)
	r.loading, r.warmingUp, r.churning = sync.OnceValue(r.findLoading), sync.OnceValue(r.findWarmUp), sync.OnceValue(r.findChurn)
	r.hostPieces, r.contexts = sync.OnceValue(r.cutHostPieces), sync.OnceValues(r.readContexts)
	r.signatures = sync.OnceValues(func() (map[int64]*tables.Signature, error) { return tables.ReadSignatures(r.File.Entry.Dir()) })
	return r
}

func (r *rank) isCompute(work dependency.Event) bool {
	return r.Type(work) == tables.Kernel && !r.IsComm(work)
}

func (r *rank) hasKernels() bool { return r.File.Survey.Types[tables.Kernel] > 0 }

func (r *rank) hasOperators() bool { return r.File.Survey.Types[tables.Operator] > 0 }

// onPath returns the host's time on the critical path within some time, as a percentage of the windows.
func (r *rank) onPath(time interval.Set) float64 {
	return share(r.hostPath.Intersect(time).Length(), r.length)
}

// ofKernelTime returns the time of some kernels, as a percentage of all compute kernels'.
func (r *rank) ofKernelTime(kernels []dependency.Event) float64 {
	return share(r.Duration(kernels), r.kernelTime)
}

// kernelsNamed returns the compute kernels whose name passes a test.
func (r *rank) kernelsNamed(test func(string) bool) []dependency.Event {
	return r.Named(r.kernels, kernelTypes, test)
}

// launchedDuring returns those of some device work whose launch call began within some time.
func (r *rank) launchedDuring(work []dependency.Event, time interval.Set) (launched []dependency.Event) {
	if len(time) == 0 {
		return nil
	}
	for _, w := range work {
		if call := r.Parent(w); call != dependency.None && time.Contains(r.Span(call).Start) {
			launched = append(launched, w)
		}
	}
	return launched
}

// all returns all the device work of the windows that passes a test.
func (r *rank) all(test func(dependency.Event) bool) (work []dependency.Event) {
	for _, stream := range r.streams {
		for _, w := range stream {
			if test(w) {
				work = append(work, w)
			}
		}
	}
	return work
}

// inputs returns a function that gives the recorded arguments of any of some events.
func (r *rank) inputs(events []dependency.Event) (func(dependency.Event) *tables.Signature, error) {
	signatures, err := r.signatures()
	if err != nil {
		return nil, err
	}
	idOf, err := r.Column("signature", events)
	return func(event dependency.Event) *tables.Signature {
		if signature := signatures[idOf(event)]; signature != nil {
			return signature
		}
		return &tables.Signature{}
	}, err
}

// period names what the windows are, for a sentence about a share of them.
func (r *rank) period() string {
	if r.Steps() == 0 {
		return "the trace"
	}
	return "the step"
}

// often says how often something happened: "483 kernels a step", or without steps "12 kernels".
func (r *rank) often(count int, noun string) string {
	if r.Steps() == 0 {
		return human.Plural(count, noun)
	}
	return human.Plural(float64(count)/float64(r.Steps()), noun) + " a step"
}

// containsAny returns a test for names that have one of some parts.
func containsAny(parts ...string) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
}

func hasPrefix(prefix string) func(string) bool {
	return func(name string) bool { return strings.HasPrefix(name, prefix) }
}
