// Package resolve turns a catalog, a policy and a program into an execution plan, by the rules of the
// Ferrum inference engine: which provider runs each node, why the others do not, and how much memory it takes.
//
// It is pure. Unlike Ferrum it does not stop at an error: it reports all that are independent,
// and keeps every candidate and rejection for an editor to show.
package resolve

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc/pool"
)

// A Plan is all that could be worked out from an input.
type Plan struct {
	Input      *Input
	Operations map[string]*Offer
	Values     map[string]*Value
	Nodes      []*NodePlan // In program order.
	Memory     *Memory     // Nil if an error came before it.
	Problems   []*Problem
}

// A resolver holds the state of one call of Resolve.
type resolver struct {
	*Input
	plan     *Plan
	problems problems

	// incomplete is set once a part of the input turns out to be broken.
	incomplete bool
	// profiles are those that the device has and the policy allows, best first. Nil if either is unusable.
	profiles   []Profile
	values     []*Value // In order of definition.
	resources  []*Resource
	components []*Component // Those that the program's weights reach.
}

// Resolve plans a program. The result does not depend on the number of workers.
// The only error is that of the context.
func Resolve(ctx context.Context, input *Input, workers int) (*Plan, error) {
	r := newResolver(input)
	r.checkCatalog()
	r.checkPolicy()
	r.declareValues()
	r.bindWeights()
	r.deriveNodes()
	r.checkFlow()
	r.resolveNodes(ctx, workers)
	r.selectProviders(ctx)

	var all problems
	for _, node := range r.plan.Nodes {
		all = append(all, node.problems...)
		r.incomplete = r.incomplete || node.Selected == nil
	}
	if ctx.Err() == nil && !r.incomplete && !r.problems.hasError() && !all.hasError() {
		r.plan.Memory = r.planMemory(ctx)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.plan.Problems = slices.Concat(all, r.problems)
	return r.plan, nil
}

// CheckCatalog returns a plan with the operations and the problems of a catalog alone.
func CheckCatalog(catalog Catalog) *Plan {
	r := newResolver(&Input{Catalog: catalog})
	r.checkCatalog()
	r.plan.Problems = r.problems
	return r.plan
}

func newResolver(input *Input) *resolver {
	return &resolver{
		Input:      input,
		plan:       &Plan{Input: input, Operations: map[string]*Offer{}, Values: map[string]*Value{}},
		incomplete: input.Flawed || input.Catalog.Partial || input.Program.Partial,
	}
}

// resolveNodes finds the candidates of every node. Each worker writes only to its own nodes.
func (r *resolver) resolveNodes(ctx context.Context, workers int) {
	const batch = 64 // One node is too little work to hand to a goroutine.
	tasks := pool.New().WithMaxGoroutines(max(workers, 1))
	for nodes := range slices.Chunk(r.plan.Nodes, batch) {
		tasks.Go(func() {
			for _, node := range nodes {
				if ctx.Err() == nil && node.Bindings != nil {
					r.resolveNode(node)
				}
			}
		})
	}
	tasks.Wait()
}
