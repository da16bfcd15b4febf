package analyze

import (
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/analyze/opmodel"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A carrier is the outermost operator in a nest that has a model. Its time is all the device work that was launched under it,
// so it pays for its side work, such as copies of a bias. Models below it are ignored.

// carriers knows which call paths end in a carrier, and what each call of one does.
type carriers struct {
	trace      *trace.Trace
	paths      *trace.Paths
	byPath     []*trace.Path // For each path, by its index, the part of it that ends in a carrier; nil if it has none.
	signatures map[int64]*tables.Signature
	outputs    opmodel.Outputs
	works      map[operatorCall]opmodel.Work
}

// An operatorCall is all that a model needs of an event.
type operatorCall struct{ name, signature, gradients int64 }

func findCarriers(ctx context.Context, t *trace.Trace) (*carriers, error) {
	c := &carriers{trace: t, outputs: opmodel.Outputs{}, works: map[operatorCall]opmodel.Work{}}
	var err error
	if c.paths, err = t.Paths(); err != nil {
		return nil, err
	}
	if c.signatures, err = t.Signatures(); err != nil {
		return nil, err
	}
	c.byPath = make([]*trace.Path, len(c.paths.List))
	for _, p := range c.paths.List[1:] {
		c.byPath[p.Index] = c.byPath[p.Outer.Index]
		if c.byPath[p.Index] == nil && p.LastType() == tables.Operator && opmodel.HasModel(t.Names.Text(p.Name)) {
			c.byPath[p.Index] = p
		}
	}
	return c, c.learnOutputs(ctx)
}

// namesSQL is the condition that an event has one of these names. It is empty if the trace has none of them.
func (c *carriers) namesSQL(names ...string) relation.SQL {
	ids := c.trace.Names.IDs(func(n *trace.Name) bool { return slices.Contains(names, n.Text) })
	if len(ids) == 0 {
		return relation.SQL{}
	}
	return relation.In("name", ids)
}

// learnOutputs looks at all backward convolutions, whatever the query's filter is.
func (c *carriers) learnOutputs(ctx context.Context) error {
	backward := c.namesSQL(opmodel.ConvolutionBackward, opmodel.CuDNNConvolutionBackward)
	if backward.Empty() {
		return nil
	}
	var call operatorCall
	return c.trace.Store.Scan(ctx, relation.Q("SELECT DISTINCT name, signature FROM ? WHERE ? AND signature != 0", c.trace.Events(c.trace.Files), backward),
		[]any{&call.name, &call.signature}, func() error {
			c.outputs.Learn(opmodel.Call{Name: c.trace.Names.Text(call.name), Signature: c.signatures[call.signature]})
			return nil
		})
}

// isCarrierSQL is the condition that an event is a carrier.
func (c *carriers) isCarrierSQL() relation.SQL {
	var ids []int64
	for _, p := range c.paths.List {
		if c.byPath[p.Index] == p {
			ids = append(ids, p.ID)
		}
	}
	return relation.Q("type = ? AND ?", tables.Operator, relation.In("path", ids))
}

// gradientsSQL returns a join for events e, and the expression for an operatorCall's gradients that it allows.
func (c *carriers) gradientsSQL(files []*trace.File) (join, gradients relation.SQL) {
	children := c.namesSQL(opmodel.GradientOperators...)
	if children.Empty() {
		return relation.SQL{}, relation.Q("0")
	}
	return relation.Q(`LEFT JOIN (SELECT file AS of_file, parent AS of_event, count(*) AS gradients FROM ? WHERE ? GROUP BY ALL)
		ON of_file = e.file AND of_event = e.event`, c.trace.Events(files), children), relation.Q("gradients")
}

func (c *carriers) work(of operatorCall) opmodel.Work {
	work, known := c.works[of]
	if !known {
		call := opmodel.Call{Name: c.trace.Names.Text(of.name), Signature: c.signatures[of.signature], Gradients: of.gradients}
		if call.Name == opmodel.Convolution && call.Signature != nil {
			call.Output = c.outputs.Of(call)
		}
		work = opmodel.Of(call)
		c.works[of] = work
	}
	return work
}

// A callSite is the carriers with one path and, unless that is 0, one shape.
type callSite struct{ path, shape int64 }

type callSites map[callSite]bool

func (sites callSites) has(site callSite) bool {
	return sites[site] || sites[callSite{path: site.path}]
}

// sitesThatLaunch returns the carriers that launched device work whose name has one of some marks.
func (c *carriers) sitesThatLaunch(ctx context.Context, files []*trace.File, marks ...string) (callSites, error) {
	names := c.trace.Names.IDs(func(n *trace.Name) bool {
		return n.Types&trace.DeviceTypes != 0 && slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(n.Text, mark) })
	})
	sites := callSites{}
	if len(names) == 0 {
		return sites, nil
	}
	var path, shape int64
	return sites, c.trace.Store.Scan(ctx, relation.Q("SELECT DISTINCT path, shape FROM ? WHERE ? AND ?",
		c.trace.Events(files), trace.DeviceTypes.Test("type"), relation.In("name", names)), []any{&path, &shape}, func() error {
		launch := c.paths.ByID[path]
		switch carrier := c.byPath[launch.Index]; {
		case carrier == nil:
		case carrier.Name == launch.Op:
			sites[callSite{carrier.ID, shape}] = true
		default: // The work has the shape of an operator inside the carrier.
			sites[callSite{path: carrier.ID}] = true
		}
		return nil
	})
}

// CallFLOPs is the arithmetic of each carrier with one path and signature.
type CallFLOPs struct {
	Path, Signature, FLOPs int64
}

// CarrierFLOPs lists the FLOPs of all carriers for which they are known.
// Where calls that look alike differ, as old backward convolutions can, it leaves them out.
func CarrierFLOPs(ctx context.Context, t *trace.Trace) (list []CallFLOPs, err error) {
	c, err := findCarriers(ctx, t)
	if err != nil {
		return nil, err
	}
	join, gradients := c.gradientsSQL(t.Files)
	var call operatorCall
	var path int64
	err = t.Store.Scan(ctx, relation.Q("SELECT path, name, signature, max(?) FROM ? e ? WHERE ? GROUP BY ALL HAVING count(DISTINCT ?) <= 1",
		gradients, t.Events(t.Files), join, c.isCarrierSQL(), gradients), []any{&path, &call.name, &call.signature, &call.gradients}, func() error {
		if flops := c.work(call).FLOPs; flops.Known {
			list = append(list, CallFLOPs{path, call.signature, flops.Value})
		}
		return nil
	})
	return list, err
}
