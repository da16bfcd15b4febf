package lowering

import (
	"strconv"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// What ExecuTorch writes for a node without the metadata.
var placeholders = map[string]string{
	"node_trace":      "No node trace available.",
	"nn_module_stack": "No module stack trace available",
	"torch_fn":        "No torch_fn available",
}

// A decoder takes what it can from a record. Keys that it does not know are left alone: a later version may add some.
type decoder struct{ faults []diagnostics.Diagnostic }

// record returns nil for an item that is no object.
func (d *decoder) record(node *syntax.Node) *record {
	if !d.is(node, syntax.Mapping, "a record", "an object") {
		return nil
	}
	r := &record{at: node.Span, id: d.number(node, "event_id")}
	aten := d.object(node, "aten_info")
	r.node, r.operator = d.text(aten, "node_name"), d.text(aten, "operator_name")
	if node.Get("tosa_info") != nil {
		info := d.object(node, "tosa_info")
		r.tosa = &tosa{d.text(info, "node_name"), d.text(info, "operator_name"), d.number(info, "operator_id")}
	}

	torch := d.object(node, "torch_info")
	if lines, ok := d.texts(d.field(torch, "stack_trace"), "stack_trace"); ok {
		pair, _ := torch.Pair("stack_trace")
		r.stack, r.stackKey = parseStack(lines), pair.Key.Span
	}
	if items := d.union(r, torch, "node_trace", syntax.Sequence, "an array"); items != nil {
		r.trace = d.nodeTrace(items)
	}
	if modules := d.union(r, torch, "nn_module_stack", syntax.Mapping, "an object"); modules != nil {
		for _, entry := range modules.Pairs {
			if path, class, ok := d.twoTexts(entry.Value, "an entry of nn_module_stack"); ok {
				r.modules = append(r.modules, module{path.v, class.v})
			}
		}
		outermostFirst(r.modules)
	}
	if call := d.union(r, torch, "torch_fn", syntax.Sequence, "an array"); call != nil {
		r.call, r.callee, _ = d.twoTexts(call, "torch_fn")
	}
	return r
}

// union returns a value that may be a placeholder instead, if it has content.
func (d *decoder) union(r *record, torch *syntax.Node, key string, kind syntax.Kind, want string) *syntax.Node {
	node := d.field(torch, key)
	switch {
	case node != nil && node.Quoted && node.Text != placeholders[key]:
		d.faults = append(d.faults, unknownPlaceholder.At(node.Span, "%s is a string, but not the usual %q", key, placeholders[key]))
	case node != nil && (node.Quoted || node.Kind == kind && len(node.Items)+len(node.Pairs) == 0):
		r.lacking = append(r.lacking, text{key, node.Span})
	case d.is(node, kind, key, want+" or a placeholder"):
		return node
	}
	return nil
}

func (d *decoder) nodeTrace(node *syntax.Node) nodeTrace {
	var items []*origin
	before := len(d.faults)
	for _, item := range node.Items {
		if d.is(item, syntax.Mapping, "an item of node_trace", "an object") {
			items = append(items, &origin{
				Name: d.text(item, "name").v, Target: d.text(item, "target").v, GraphID: d.number(item, "graph_id").v,
				Pass: d.text(item, "pass_name").v, Action: d.text(item, "action").v, parent: d.number(item, "parent_graph_id"),
			})
		}
	}
	trace, orphans := rebuild(items)
	if len(d.faults) > before {
		return trace // The parent that an orphan lacks may be the malformed item.
	}
	for _, orphan := range orphans {
		d.faults = append(d.faults, brokenNodeTrace.At(orphan.parent.at, "no item on the path to this one has the graph_id %d", orphan.parent.v))
	}
	return trace
}

// field returns a required value. An object that is nil is reported already, and has none.
func (d *decoder) field(object *syntax.Node, key string) *syntax.Node {
	node := object.Get(key)
	if node == nil && object != nil {
		d.faults = append(d.faults, invalidRecord.At(opening(object), "this object lacks %s", key))
	}
	return node
}

func (d *decoder) object(parent *syntax.Node, key string) *syntax.Node {
	if node := d.field(parent, key); d.is(node, syntax.Mapping, key, "an object") {
		return node
	}
	return nil
}

func (d *decoder) text(object *syntax.Node, key string) text {
	node := d.field(object, key)
	if node == nil || !d.require(node.Quoted, node, key, "a string") {
		return text{}
	}
	return text{node.Text, node.Span}
}

func (d *decoder) number(object *syntax.Node, key string) number {
	node := d.field(object, key)
	if node == nil {
		return number{}
	}
	n, err := strconv.ParseInt(node.Text, 10, 64)
	if !d.require(err == nil && !node.Quoted, node, key, "an integer") {
		return number{}
	}
	return number{n, node.Span}
}

func (d *decoder) texts(node *syntax.Node, name string) ([]text, bool) {
	if !d.is(node, syntax.Sequence, name, "an array of strings") {
		return nil, false
	}
	texts := make([]text, len(node.Items))
	for i, item := range node.Items {
		if !d.require(item.Quoted, item, name, "an array of strings") {
			return nil, false
		}
		texts[i] = text{item.Text, item.Span}
	}
	return texts, true
}

func (d *decoder) twoTexts(node *syntax.Node, name string) (first, second text, ok bool) {
	texts, ok := d.texts(node, name)
	if !ok || !d.require(len(texts) == 2, node, name, "an array of two strings") {
		return text{}, text{}, false
	}
	return texts[0], texts[1], true
}

// is reports whether a node is there and of the given kind.
func (d *decoder) is(node *syntax.Node, kind syntax.Kind, name, want string) bool {
	return node != nil && d.require(node.Kind == kind, node, name, want)
}

func (d *decoder) require(ok bool, node *syntax.Node, name, want string) bool {
	if !ok {
		d.faults = append(d.faults, invalidRecord.At(opening(node), "%s must be %s", name, want))
	}
	return ok
}

// opening returns a scalar's span, or the bracket that opens a collection.
func opening(node *syntax.Node) diagnostics.Span {
	if node.Kind == syntax.Mapping || node.Kind == syntax.Sequence {
		return diagnostics.Span{Start: node.Span.Start, End: node.Span.Start + 1}
	}
	return node.Span
}
