package plan

import (
	"fmt"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/diagnostics"
)

// estimators compiles the estimators of all parts of a catalog.
func (r *reader) estimators(parts []site, catalog *resolve.Catalog) {
	operations := map[string][]*resolve.Operation{} // By the id of a provider or of its estimator; nil for an unknown operation.
	for _, list := range catalog.Providers {
		for _, provider := range list.Providers {
			for _, id := range resolve.Set(provider.ID, provider.EstimatorID) {
				operations[id] = append(operations[id], r.operations[list.OperationID])
			}
		}
	}
	catalog.Estimators = map[string]resolve.Estimator{}
	firsts := map[string]site{}
	partial := r.contain(func() {
		for _, part := range parts {
			for entry := range r.entries(part.get("estimators")) {
				id := r.use(providerName, entry.name())
				if first, repeated := firsts[id]; repeated && id != "" {
					r.add(entry, resolve.CatalogDuplicate.At(entry.key.Span, "the estimator of %s is given twice", id).
						WithRelated(diagnostics.Related{Path: first.file.path, Span: first.key.Span, Message: "first given here"}))
					continue
				}
				if operations[id] == nil && id != "" && !catalog.Partial {
					d := resolve.CatalogUnpaired.At(entry.key.Span, "there is an estimator for %s, which is not a provider", id)
					r.add(entry, suggest(d, entry.name(), id, slices.Sorted(maps.Keys(operations))))
				}
				firsts[id], catalog.Estimators[id] = entry, r.estimator(entry, operations[id])
			}
		}
	})
	catalog.Partial = catalog.Partial || partial
	for _, list := range catalog.Providers {
		for _, provider := range list.Providers {
			if shared := catalog.Estimators[provider.EstimatorID]; shared != nil && catalog.Estimators[provider.ID] == nil {
				catalog.Estimators[provider.ID], r.compiled[provider.ID] = shared, r.compiled[provider.EstimatorID]
			}
		}
	}
}

// A term is an expression of an estimator, to be worked out for each node.
type term struct {
	*expr.Expr // Nil if it is left out, and so 0.
	at         site
}

// An estimator is the rules for one provider's memory. It is immutable once read.
type estimator struct {
	at         site
	lets       []term
	rules      []term
	alignment  term
	workspaces [len(resolve.WorkspaceKinds)]*workspaceRule
}

// A workspaceRule is a workspace with terms for figures.
type workspaceRule struct {
	resolve.Workspace
	alignment, fixed, perSequence, perToken, perPage, maximumPages term
	buckets                                                        []bucketRule
}

type bucketRule struct{ sequences, tokens, pages, bytes term }

func (r *reader) estimator(s site, operations []*resolve.Operation) resolve.Estimator {
	var names []string
	if len(operations) == 0 || slices.ContainsFunc(operations, func(o *resolve.Operation) bool { return o == nil || o.Broken }) {
		s.scope = &scope{vars: s.scope.vars, partial: true}
	} else {
		for _, operation := range operations {
			names = slices.Concat(names, slices.Sorted(maps.Keys(operation.Attributes.Entries)), operation.Symbols())
		}
	}
	compile := func(s site) term {
		if s.absent() {
			return term{}
		}
		if e := r.expression(s); e != nil && r.checkNames(s, e, names) {
			return term{e.Expr, s}
		}
		return term{}
	}
	e := &estimator{at: s}
	if r.part(s, func() {
		for entry := range r.entries(s.get("let")) {
			e.lets = append(e.lets, compile(entry))
			names = append(names, r.variableName(entry.name()))
			r.note(variableName, variableID(s, entry.key.Text), entry.name(), true)
		}
		e.rules, e.alignment = each(r, s.get("require"), compile), compile(s.get("value_alignment_bytes"))
		for _, kind := range resolve.WorkspaceKinds {
			if workspace := s.get(kind.String()).unlessNull(); !workspace.absent() {
				e.workspaces[kind] = r.workspaceRule(workspace, kind, compile)
			}
		}
	}) {
		return func(*resolve.NodePlan) (resolve.Estimate, error) { return resolve.Estimate{}, resolve.ErrUnknown }
	}
	r.compiled[s.key.Text] = e
	return e.estimate
}

func (r *reader) workspaceRule(s site, kind resolve.WorkspaceKind, compile func(site) term) *workspaceRule {
	scope, formula := resolve.PerInvocation, s.get("size_formula")
	if kind == resolve.Persistent {
		scope = resolve.PerPlan
	}
	if formula.absent() {
		formula = s
	}
	name, data := r.variant(formula, "")
	w := &workspaceRule{
		Workspace: resolve.Workspace{
			Formula: resolve.Formula{Kind: resolve.FormulaKind(name)},
			Scope:   word(r, s.get("scope"), scope),
			Storage: optional(s.get("storage"), resolve.Contiguous, r.requirement),
		},
		alignment: compile(s.get("alignment_bytes")), fixed: compile(data.get("fixed_bytes")),
		perSequence: compile(data.get("bytes_per_sequence")), perToken: compile(data.get("bytes_per_token")),
		perPage: compile(data.get("bytes_per_page")), maximumPages: compile(data.get("maximum_pages")),
		buckets: each(r, data.get("buckets"), func(s site) bucketRule {
			return bucketRule{compile(s.get("maximum_sequences")), compile(s.get("maximum_tokens")), compile(s.get("maximum_pages")), compile(s.get("bytes"))}
		}),
	}
	if w.Formula.Kind == resolve.Fixed {
		w.fixed = compile(data.get("bytes"))
	}
	// An unknown key that resembles no formula is reported, but leaves the text around it trusted.
	r.expect(slices.Contains(resolve.FormulaKinds, w.Formula.Kind))
	return w
}

// An estimation works out the terms of an estimator for one node. After an error it only returns zeros.
type estimation struct {
	node *resolve.NodePlan
	vars *scope
	lets map[string]expr.Int
	err  error
}

func (e *estimator) start(node *resolve.NodePlan) *estimation {
	run := &estimation{node: node, vars: e.at.scope, lets: make(map[string]expr.Int, len(e.lets))}
	for _, let := range e.lets {
		run.lets[let.at.key.Text] = run.value(let)
	}
	return run
}

func (e *estimator) estimate(node *resolve.NodePlan) (resolve.Estimate, error) {
	run := e.start(node)
	for _, rule := range e.rules {
		if !run.value(rule).IsTrue() {
			run.refuse(rule, "it requires %s", rule.at.node.Text)
		}
	}
	estimate := resolve.Estimate{Origin: &e.at, Alignment: run.size(e.alignment, node.Offer.Resources.Alignment)}
	for kind, rule := range e.workspaces {
		if rule == nil {
			continue
		}
		w := rule.Workspace
		f := &w.Formula
		w.Alignment = run.size(rule.alignment, defaultAlignment)
		f.Fixed, f.PerSequence, f.PerToken = run.size(rule.fixed, 0), run.size(rule.perSequence, 0), run.size(rule.perToken, 0)
		f.PerPage, f.MaximumPages = run.size(rule.perPage, 0), run.size(rule.maximumPages, 0)
		for _, bucket := range rule.buckets {
			shape := resolve.Shape{Sequences: run.size(bucket.sequences, 0), Tokens: run.size(bucket.tokens, 0), Pages: run.size(bucket.pages, 0)}
			f.Buckets = append(f.Buckets, resolve.Bucket{Shape: shape, Bytes: run.size(bucket.bytes, 0)})
		}
		estimate.Workspaces[kind] = &w
	}
	return estimate, run.err
}

func (e *estimation) lookup(name string) (expr.Int, bool) {
	if value, ok := e.lets[name]; ok {
		return value, true
	}
	switch value := e.node.Attributes[name].Value.(type) {
	case uint64:
		return expr.Unsigned(value), true
	case int64:
		return expr.Signed(value), true
	case bool:
		return expr.Truth(value), true
	case resolve.Rational:
		return expr.Signed(value.Numerator), value.Denominator == 1
	}
	extent, isSymbol := e.node.Symbols[name]
	if !isSymbol {
		return e.vars.lookup(name)
	}
	if extent == 0 && e.err == nil {
		e.err = resolve.ErrUnknown
	}
	return expr.Unsigned(extent), true
}

func (e *estimation) refuse(t term, format string, args ...any) {
	if e.err == nil {
		e.err = &resolve.EstimateError{At: resolve.Place{Origin: t.at.origin()}, Message: fmt.Sprintf(format, args...)}
	}
}

func (e *estimation) value(t term) expr.Int {
	value, err := t.Eval(e.lookup)
	if err != nil {
		e.refuse(t, "in %s, %s", t.at.node.Text, err.Message)
	}
	return value
}

func (e *estimation) size(t term, fallback uint64) uint64 {
	if t.Expr == nil {
		return fallback
	}
	value := e.value(t)
	size, ok := value.Uint64()
	if !ok {
		e.refuse(t, "%s is %s", t.at.node.Text, value)
	}
	return size
}
