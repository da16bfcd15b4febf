package plan

import (
	"math"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/syntax"
)

func (r *reader) operation(s site, exported bool) *resolve.Operation {
	o := &resolve.Operation{Origin: s.origin(), ID: r.define(operationName, s.name())}
	o.Broken = r.part(s, func() {
		if exported {
			r.requireAll(s, operationField)
		}
		if id := optional(s.get("id"), "", r.id); id != "" && id != o.ID {
			r.fail(resolve.InvalidOperation, s.get("id"), "the operation's id differs from its key, %s", o.ID)
		}
		o.Version = optional(s.get("version"), resolve.FirstVersion, r.version)
		o.Inputs = each(r, s.get("inputs"), func(s site) resolve.Contract { return r.contract(s, resolve.Read) })
		o.Outputs = each(r, s.get("outputs"), func(s site) resolve.Contract { return r.contract(s, resolve.Write) })
		o.ExtraWeights = optional(s.get("extra_weights"), false, r.flag)
		o.Attributes.Entries = r.attributeSchema(s.get("attributes"), o.ID)
		resources, provider := s.get("resources"), s.get("provider")
		o.Resources = resolve.Resources{
			Alignment:  optional(resources.get("minimum_value_alignment_bytes"), defaultAlignment, r.unsigned),
			Scratch:    word(r, resources.get("scratch"), resolve.Forbidden),
			Binding:    word(r, resources.get("binding"), resolve.Forbidden),
			Persistent: word(r, resources.get("persistent"), resolve.Forbidden),
		}
		o.Oracle = r.oracle(s.get("oracle"))
		o.Provider.MinimumVersion = optional(provider.get("minimum_version"), o.Version, r.version)
		o.Provider.Capabilities = r.capabilities(provider.get("required_capabilities"))
		o.Phase = word(r, s.get("profile_phase"), "forward")
	})
	if r.operations[o.ID] == nil && o.ID != "" {
		r.operations[o.ID] = o
	}
	return o
}

func (r *reader) contract(s site, access resolve.Access) resolve.Contract {
	c := resolve.Contract{
		Dimensions:   each(r, longForm(s, "dimensions"), r.extent),
		ElementTypes: []resolve.ElementType{defaultElementType},
		Layouts:      []resolve.LayoutContract{{}},
		Access:       word(r, s.get("access"), access),
	}
	if types := s.get("element_types"); !types.absent() {
		c.ElementTypes = resolve.SetFunc(each(r, types, func(s site) resolve.ElementType { return word(r, s, defaultElementType) }), resolve.ElementType.Compare)
	}
	if layouts := s.get("layouts"); !layouts.absent() {
		c.Layouts = resolve.SetFunc(each(r, layouts, r.layoutContract), resolve.LayoutContract.Compare)
	}
	kind, data := r.variant(s.get("alias"), string(resolve.NoAlias))
	c.Alias = resolve.Alias{Kind: resolve.AliasKind(kind), Input: optional(data.get("tensor_index"), 0, r.unsigned)}
	return c
}

// extent reads a dimension or a stride of a contract.
func (r *reader) extent(s site) resolve.Extent {
	kind, data := "exact", s
	if !s.is(syntax.Scalar) {
		kind, data = r.variant(s, "")
	} else if expr.IsName(s.node.Text) {
		kind = "symbol"
	}
	switch kind {
	case "symbol":
		return resolve.Extent{Kind: resolve.Symbolic, Symbol: r.text(data)}
	case "range":
		return resolve.Extent{Kind: resolve.Ranged, Minimum: r.unsigned(data.get("minimum")), Maximum: r.unsigned(data.get("maximum"))}
	}
	n := r.unsigned(data)
	return resolve.Extent{Minimum: n, Maximum: n}
}

func (r *reader) layoutContract(s site) resolve.LayoutContract {
	switch kind, data := r.variant(s, ""); kind {
	case "strided":
		return resolve.LayoutContract{Kind: resolve.Strided, Strides: each(r, data.get("strides"), r.extent)}
	case "blocked":
		return resolve.LayoutContract{Kind: resolve.Blocked, Block: r.unsigneds(data.get("block")), AxisOrder: r.unsigneds(data.get("axis_order"))}
	}
	return resolve.LayoutContract{}
}

func (r *reader) attributeSchema(s site, operationID string) map[string]resolve.Attribute {
	if !s.absent() {
		if form, _ := attributesField.Form(s.node); form.Kind == schema.Record {
			s = s.get("entries")
		}
	}
	attributes := map[string]resolve.Attribute{}
	for entry := range r.entries(s) {
		name := r.id(entry.name())
		r.note(attributeName, attributeID(operationID, name), entry.name(), true)
		attribute := resolve.Attribute{Required: optional(entry.get("required"), true, r.flag)}
		if !entry.is(syntax.Scalar) {
			attribute.Kind, attribute.Constraint = word(r, entry.get("value_kind"), resolve.TextKind), r.constraint(entry.get("constraint"))
		} else if attribute.Kind = resolve.ValueKind(entry.node.Text); attribute.Kind == resolve.UnsignedKind {
			attribute.Constraint = resolve.Constraint{Kind: resolve.UnsignedKind, Minimum: uint64(1), Maximum: uint64(math.MaxUint32)}
		}
		attributes[name] = attribute
	}
	return attributes
}

func (r *reader) constraint(s site) (c resolve.Constraint) {
	name, data := r.variant(s, "")
	for kind, constraintName := range resolve.ConstraintNames {
		if name == constraintName {
			c.Kind = kind
		}
	}
	switch minimum, maximum := data.get("minimum"), data.get("maximum"); c.Kind {
	case "":
	case resolve.BoolKind:
		c.Equals = r.flag(data)
	case resolve.TextKind:
		c.Choices = resolve.Set(each(r, data.get("values"), r.text)...)
	case resolve.IntegersKind:
		c.Minimum, c.Maximum = r.unsigned32(minimum), r.unsigned32(maximum)
	default:
		c.Minimum, c.Maximum = r.valueOfKind(minimum, c.Kind), r.valueOfKind(maximum, c.Kind)
	}
	return c
}

func (r *reader) oracle(s site) resolve.Oracle {
	kind, data := r.variant(s, "exact")
	oracle := resolve.Oracle{Kind: kind}
	switch kind {
	case "absolute_tolerance", "relative_tolerance":
		oracle.Tolerance = new(r.rational(data.get("tolerance")))
	case "reference_operation":
		oracle.Reference, oracle.Version = r.use(operationName, data.get("operation_id")), r.version(data.get("version"))
	}
	return oracle
}
