package plan

import (
	"cmp"
	"slices"
	"sort"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
)

// This file finds out what else would fit, by planning the manifest again with other values.

// The vars whose names have a meaning. A manifest need not have them.
const (
	contextVar      = "context"
	modelContextVar = "model_context" // The longest context that the model allows.
	tpVar           = "tp"
	kvTypeVar       = "kv_type"
	windowVar       = "window"
	serverVar       = "server_static_bytes"
)

const (
	// maxTrialNodes is the size of the largest program that is planned again. The largest published models have about 500 nodes.
	maxTrialNodes = 1024

	shortestListedContext = 1 << 10
	// longestTriedContext bounds the search in a manifest that does not say what its model allows.
	longestTriedContext = 1 << 20
)

// A change is another value for one scalar of the manifest.
type change struct {
	at    site
	value expr.Int
	text  string // The value as a fix writes it.
}

func changeToNumber(at site, n uint64) change {
	value := expr.Unsigned(n)
	return change{at, value, value.String()}
}

// variable returns the site of one of the manifest's vars, which may be absent.
func (e *evaluation) variable(name string) site { return e.top.get("vars").get(name) }

// number returns the value of one of the manifest's vars, if it has that var and the value is a positive number.
func (e *evaluation) number(name string) (uint64, bool) {
	if value := e.top.scope.vars[name]; value != nil {
		n, ok := value.Uint64()
		return n, ok && n > 0
	}
	return 0, false
}

// source returns where the manifest gives a value: at the var that it only names, or else at s itself.
func (e *evaluation) source(s site) site {
	for range len(e.top.scope.vars) { // Vars that name each other in a circle must not hold up the search.
		if !s.is(syntax.Scalar) || e.variable(s.node.Text).absent() {
			break
		}
		s = e.variable(s.node.Text)
	}
	return s
}

// sequencesSite returns where the manifest gives the ceiling on sequences.
func (e *evaluation) sequencesSite() site {
	return e.source(e.top.get("policy").get("memory").get("maximum_active_sequences"))
}

// deviceMemorySite returns where the manifest gives the device's memory. It is absent if an included catalog does.
func (e *evaluation) deviceMemorySite() site {
	return e.source(e.top.get("catalog").get("device").get("total_memory_bytes"))
}

// capacitySite returns where the manifest gives the memory that the plan may use. It may be absent.
func (e *evaluation) capacitySite() site {
	if capacity := e.top.get("policy").get("memory").get("capacity_bytes"); !capacity.absent() {
		return e.source(capacity)
	}
	return e.deviceMemorySite()
}

// isDeviceAssumed reports whether the manifest marks its capacity with assumed(…).
func (e *evaluation) isDeviceAssumed() bool {
	written := e.expressions[e.capacitySite().node]
	return written != nil && written.Expr != nil && written.Function() == expr.Assumed
}

// try returns the memory plan of the manifest after some changes, or nil if it would have none.
func (e *evaluation) try(changes ...change) *resolve.Memory {
	r := newReader(e.ctx, e.host, e.root, e.builtins)
	r.parsed, r.overrides = e.parsed, map[*syntax.Node]expr.Int{}
	for _, c := range changes {
		r.overrides[c.at.node] = c.value
	}
	plan, err := resolve.Resolve(e.ctx, r.manifest(), 1)
	if err != nil {
		return nil
	}
	return plan.Memory
}

// canTry reports whether the manifest has a memory plan, and is small enough to plan again.
func (e *evaluation) canTry() bool { return e.plan.Memory != nil && len(e.plan.Nodes) <= maxTrialNodes }

// A contextStudy plans a manifest at other values of its var context.
type contextStudy struct {
	e       *evaluation
	current uint64
	limit   uint64 // The longest context that is tried.
	allowed uint64 // The longest that the model allows, or 0 if the manifest does not say.
	plans   map[uint64]*resolve.Memory
}

// findLongestSequence starts the study of contexts, if the manifest has the var context and can be planned again.
func (e *evaluation) findLongestSequence() {
	current, ok := e.number(contextVar)
	if !ok || !e.canTry() {
		return
	}
	allowed, _ := e.number(modelContextVar)
	e.study = &contextStudy{
		e: e, current: current, limit: max(cmp.Or(allowed, longestTriedContext), current), allowed: allowed,
		plans: map[uint64]*resolve.Memory{current: e.plan.Memory},
	}
	e.plan.Memory.LongestSequence = new(min(e.study.longest(1), cmp.Or(allowed, e.study.limit)))
}

// at returns the memory plan for a context, or nil if there is none.
func (c *contextStudy) at(context uint64) *resolve.Memory {
	m, tried := c.plans[context]
	if !tried {
		m = c.e.try(changeToNumber(c.e.variable(contextVar), context))
		c.plans[context] = m
	}
	return m
}

func (c *contextStudy) fits(sequences, context uint64) bool {
	m := c.at(context)
	return m != nil && m.FittingSequences >= sequences
}

// contexts returns, in order, the manifest's own context and those that double up to the limit.
// The latter end with the first at which no sequence fits.
func (c *contextStudy) contexts() []uint64 {
	contexts := []uint64{c.current}
	for context := min(shortestListedContext, c.limit); ; context += min(context, c.limit-context) {
		if contexts = append(contexts, context); context == c.limit || !c.fits(1, context) {
			return resolve.Set(contexts...)
		}
	}
}

// longest returns the longest context at which this many sequences fit, or 0. It may fall short by 1 part in 128,
// since each step of the search is a whole plan. The result itself has been planned, and fits.
func (c *contextStudy) longest(sequences uint64) uint64 {
	contexts := c.contexts()
	firstMiss := slices.IndexFunc(contexts, func(context uint64) bool { return !c.fits(sequences, context) })
	if firstMiss < 0 {
		return c.limit
	}
	var low uint64
	if firstMiss > 0 {
		low = contexts[firstMiss-1]
	}
	step := max(low/128, 1)
	steps := sort.Search(int((contexts[firstMiss]-low)/step), func(i int) bool { return !c.fits(sequences, low+uint64(i+1)*step) })
	return low + uint64(steps)*step
}
