package resolve

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// A Report is a plan in JSON, under Ferrum's field names.
type Report struct {
	FamilyID string `json:"family_id"`
	DeviceID string `json:"device_id"`
	Tokens   uint64 `json:"maximum_scheduled_tokens"`
	// These are formed as Ferrum's are. Like the hash, they are left out if there is no memory plan.
	ProgramFingerprint string `json:"program_fingerprint,omitempty"`
	CatalogFingerprint string `json:"capability_catalog_fingerprint,omitempty"`
	PolicyFingerprint  string `json:"policy_fingerprint,omitempty"`
	// Hash identifies the rest of the report. It is not Ferrum's plan_hash, which covers Ferrum's own code.
	Hash   string          `json:"veloq_plan_hash,omitempty"`
	Nodes  json.RawMessage `json:"nodes"`
	Memory json.RawMessage `json:"memory"` // Null if an error came before it.
}

// Report returns the plan in JSON.
func (p *Plan) Report() Report {
	nodes := make([]nodeReport, len(p.Nodes))
	for i, node := range p.Nodes {
		nodes[i] = p.reportNode(node)
	}
	memory := p.reportMemory()
	report := Report{
		FamilyID: p.Input.Program.FamilyID, DeviceID: p.Input.Catalog.Device.ID, Tokens: p.Input.Policy.Tokens,
		Nodes: mustCompact(nodes), Memory: mustCompact(memory),
	}
	if p.Memory != nil {
		report.ProgramFingerprint, report.CatalogFingerprint = p.programFingerprint(), p.catalogFingerprint()
		report.PolicyFingerprint = p.Input.Policy.fingerprint()
		report.Hash = canonicalHash(report)
		// The capacity follows from the rest, so the hash leaves it out.
		memory.Capacity = &p.Memory.Capacity
		report.Memory = mustCompact(memory)
	}
	return report
}

type nodeReport struct {
	ID                   string             `json:"id"`
	Dependencies         []string           `json:"dependencies"`
	OperationID          string             `json:"operation_id"`
	OperationVersion     Version            `json:"operation_version,omitzero"`
	OperationFingerprint string             `json:"operation_fingerprint,omitzero"`
	ProviderFingerprint  string             `json:"provider_implementation_fingerprint,omitzero"`
	Semantics            Semantics          `json:"provider_execution_semantics,omitzero"`
	Capabilities         []string           `json:"required_capabilities"`
	Attributes           map[string]Literal `json:"attributes"`
	Work                 Work               `json:"work"`
	Selection            *selectionReport   `json:"selection"`
	Resources            object             `json:"provider_resources,omitzero"`
	Values               []object           `json:"values"`
	Aliases              []object           `json:"exact_aliases"`
	StateEffects         []object           `json:"state_effects"`
	Scratch              *string            `json:"scratch_resource"`
	Binding              *string            `json:"binding_resource"`
	Persistent           *string            `json:"persistent_resource"`
	ResourceIDs          []string           `json:"resources"`
}

type selectionReport struct {
	Requested *string     `json:"requested_provider"`
	Selected  *string     `json:"selected_provider"`
	Reason    *string     `json:"selection_reason"`
	Rejected  []rejection `json:"rejected_providers"`
}

type rejection struct {
	ProviderID string `json:"provider_id"`
	Reasons    any    `json:"reasons"`
}

// nullable returns nil for the empty string.
func nullable(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func (p *Plan) reportNode(n *NodePlan) nodeReport {
	report := nodeReport{
		ID: n.Node.ID, OperationID: n.Node.OperationID,
		Capabilities: Set(n.Node.Capabilities...), Attributes: n.Attributes, Work: n.Work, Selection: n.reportSelection(),
	}
	for _, dependency := range n.dependencies {
		report.Dependencies = append(report.Dependencies, p.Nodes[dependency].Node.ID)
	}
	slices.Sort(report.Dependencies)
	if n.Offer != nil && n.Offer.usable {
		report.OperationVersion, report.OperationFingerprint = n.requiredVersion(), n.Offer.fingerprint
	}
	for _, b := range n.Bindings {
		if b.Value != nil && b.Value.Tensor.Known() {
			components := p.storageOf(b.Value)
			report.Values = append(report.Values, reportBinding(b, components))
			for _, component := range components {
				report.ResourceIDs = append(report.ResourceIDs, component.ResourceID)
			}
		}
	}
	report.Aliases, report.StateEffects = n.reportAliases(), n.reportStateEffects()
	if n.Selected != nil {
		report.addProvider(n)
	}
	report.ResourceIDs = Set(report.ResourceIDs...)
	return report
}

// addProvider fills in what follows from the provider that n has selected.
func (report *nodeReport) addProvider(n *NodePlan) {
	provider, estimate := n.Selected.Provider, n.Selected.Estimate
	report.ProviderFingerprint, report.Semantics = provider.Fingerprint, provider.Semantics
	report.Resources = object{
		"provider_id": provider.ID, "value_alignment_bytes": estimate.Alignment, "estimator_id": provider.EstimatorID,
		"estimator_version": provider.EstimatorVersion, "estimator_implementation_fingerprint": provider.EstimatorFingerprint,
	}
	for kind, id := range [...]**string{&report.Scratch, &report.Binding, &report.Persistent} {
		name := WorkspaceKind(kind).String()
		if report.Resources[name] = estimate.Workspaces[kind]; estimate.Workspaces[kind] != nil {
			*id = nullable(resourceID(name, n.Node.ID))
			report.ResourceIDs = append(report.ResourceIDs, **id)
		}
	}
}

func (n *NodePlan) reportAliases() (aliases []object) {
	for i, output := range n.Outputs {
		if input := n.aliased(i); input != nil && output != nil {
			aliases = append(aliases, object{
				"output_value_id": output.ID, "output_ordinal": i, "input_value_id": input.ID, "input_ordinal": n.Offer.Outputs[i].Alias.Input, "kind": MustAlias,
			})
		}
	}
	return aliases
}

// reportStateEffects lists each state once: one that is bound twice is only read.
func (n *NodePlan) reportStateEffects() (effects []object) {
	states := slices.DeleteFunc(slices.Clone(n.Bindings), func(b Binding) bool { return b.Value == nil || b.Value.state == nil })
	for _, b := range SetFunc(states, func(a, b Binding) int { return cmp.Compare(a.Value.state.ID, b.Value.state.ID) }) {
		effects = append(effects, object{
			"state_id": b.Value.state.ID, "state_value_id": b.Value.ID, "lifetime": b.Value.state.Lifetime,
			"access": b.Contract.Access, "resource_ids": []string{b.Value.Resource.ID},
		})
	}
	return effects
}

// reportSelection lists the rejections that Ferrum keeps: those for storage only of the preferred provider.
// A node without a provider keeps them all, as they are why.
func (n *NodePlan) reportSelection() *selectionReport {
	if n.Verdicts == nil {
		return nil
	}
	selection := &selectionReport{Requested: nullable(n.Node.Preferred), Reason: nullable(n.Reason())}
	if n.Selected != nil {
		selection.Selected = &n.Selected.Provider.ID
	}
	for _, verdict := range n.Verdicts {
		if id := verdict.Provider.ID; verdict.Incompatible != nil {
			selection.Rejected = append(selection.Rejected, rejection{id, object{"incompatible": verdict.Incompatible}})
		} else if verdict.Storage != nil && (id == n.Node.Preferred || n.Selected == nil) {
			selection.Rejected = append(selection.Rejected, rejection{id, verdict.Storage})
		}
	}
	if n.Node.Preferred != "" && n.preferred() == nil {
		selection.Rejected = append(selection.Rejected, rejection{n.Node.Preferred, notRegistered})
		slices.SortFunc(selection.Rejected, func(a, b rejection) int { return cmp.Compare(a.ProviderID, b.ProviderID) })
	}
	return selection
}

// A storedPart is where a value, or one component of a weight, lies.
type storedPart struct {
	ComponentID *string     `json:"component_id"`
	ResourceID  string      `json:"resource_id"`
	Offset      uint64      `json:"offset_bytes"`
	Length      uint64      `json:"length_bytes"`
	ElementType ElementType `json:"element_type"`
}

// storageOf returns nothing for a weight unless there is a memory plan.
func (p *Plan) storageOf(value *Value) (parts []storedPart) {
	if value.Resource != nil {
		return []storedPart{{nil, value.Resource.ID, 0, value.Bytes(), value.Tensor.ElementType}}
	}
	if p.Memory != nil {
		for _, component := range value.components {
			place := p.Memory.placements[component]
			parts = append(parts, storedPart{nullable(component.ID), place.arena, place.offset, component.bytes(), component.Encoding.ElementType})
		}
	}
	return parts
}

func reportBinding(b Binding, components []storedPart) object {
	value := b.Value
	return object{
		"value_id": value.ID, "role": b.Role, "ordinal": b.Ordinal, "tensor": value.Tensor,
		"access": b.Contract.Access, "alias": b.Contract.Alias, "usage": value.Usage, "storage": object{"components": components},
	}
}

type memoryReport struct {
	*Memory
	*Capacity
	Descriptors []object `json:"dynamic_descriptors"`
	Liveness    string   `json:"invocation_liveness_mode"` // The worst of the pools'.
	Invocations []object `json:"invocation_liveness"`
}

func (p *Plan) reportMemory() *memoryReport {
	if p.Memory == nil {
		return nil
	}
	report, policy := &memoryReport{Memory: p.Memory, Liveness: noInvocations}, &p.Input.Policy
	held := map[string][]string{} // By node.
	for _, pool := range p.Memory.Pools {
		if pool.Liveness != noInvocations && report.Liveness != concurrent {
			report.Liveness = pool.Liveness
		}
		for _, resource := range pool.resources {
			if resource.Lifetime == PerInvocation {
				held[resource.firstUser.Node.ID] = append(held[resource.firstUser.Node.ID], resource.ID)
			}
			demand, kind := resource.Demand.fields(), resource.Demand.Kind
			if kind == BySequences || kind == Affine {
				demand["maximum_sequences"] = policy.Sequences
			}
			if kind == ByTokens || kind == Affine {
				demand["maximum_tokens"] = cmp.Or(resource.maximumTokens, policy.Tokens)
			}
			report.Descriptors = append(report.Descriptors, object{
				"base_resource_id": resource.ID, "demand": object{string(kind): demand}, "alignment_bytes": resource.Alignment, "usage": resource.Usage,
				"element_type": resource.ElementType, "lifetime": resource.Lifetime, "pool_id": pool.ID, "initialization": initialization(resource.zeroed),
			})
		}
	}
	for _, node := range slices.Sorted(maps.Keys(held)) {
		report.Invocations = append(report.Invocations, object{"node_id": node, "resource_ids": Set(held[node]...)})
	}
	return report
}
