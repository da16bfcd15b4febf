package resolve

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// This file writes the inputs of a whole plan as Ferrum does, with the defaults filled in, in order to hash them.
// The order of the structs' fields is a part of each fingerprint.

type deviceDescriptor struct {
	ID           string    `json:"id"`
	Class        string    `json:"class"`
	Ordinal      uint64    `json:"ordinal"`
	MemoryBytes  uint64    `json:"total_memory_bytes"`
	Fingerprint  string    `json:"runtime_implementation_fingerprint"`
	Capabilities []string  `json:"capabilities"`
	Profiles     []Profile `json:"dynamic_storage_profiles"`
}

func (p *Plan) catalogFingerprint() string {
	catalog, d := &p.Input.Catalog, &p.Input.Catalog.Device
	operations, providers := map[string]*Operation{}, map[string][]Provider{}
	for id, offer := range p.Operations {
		operations[id] = offer.Operation
		for _, provider := range offer.Providers {
			whole := *provider
			whole.OperationID, whole.OperationFingerprint, whole.DeviceID = id, offer.fingerprint, d.ID
			whole.Storage = SetFunc(whole.Storage, func(a, b Slot) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Ordinal, b.Ordinal)) })
			providers[id] = append(providers[id], whole)
		}
	}
	return declaredHash(struct {
		Device        deviceDescriptor      `json:"device"`
		Operations    map[string]*Operation `json:"operations"`
		Providers     map[string][]Provider `json:"providers"`
		Engines       jsontext.Value        `json:"engine_providers"`
		Materializers jsontext.Value        `json:"weight_materializers"`
	}{
		deviceDescriptor{d.ID, d.Class, d.Ordinal, d.MemoryBytes, d.Fingerprint, d.Capabilities, d.Profiles}, operations, providers,
		jsontext.Value(cmp.Or(catalog.Engines, "{}")), jsontext.Value(cmp.Or(catalog.Materializers, "{}")),
	})
}

// fingerprint returns that of the policy with its own fingerprint in it, which is what a plan cites.
func (p *Policy) fingerprint() string {
	var buckets []object
	for _, bucket := range p.Buckets {
		buckets = append(buckets, object{"bucket_id": bucket.ID, "class_id": bucket.ClassID, "capacity": bucket.Shape})
	}
	policy := object{
		"policy_id": p.ID, "version": p.Version, "scheduling": p.Scheduling, "attention_execution": p.Attention,
		"execution_determinism": p.Determinism, "reusable_execution": nil,
		"memory": object{
			"capacity_bytes": p.CapacityBytes, "reserve_bytes": p.ReserveBytes,
			"maximum_active_sequences": p.Sequences, "dynamic_storage_profile_order": p.ProfileOrder,
		},
		"admission": object{
			"maximum_queue_depth": p.QueueDepth, "maximum_scheduled_tokens": p.Tokens, "sequence_fit_policy": p.FitPolicy,
			"allow_defer": p.AllowDefer, "cancellation_check_interval_steps": p.CancellationInterval,
		},
	}
	if buckets != nil {
		policy["reusable_execution"] = object{"maximum_reusable_lanes": p.Lanes, "buckets": buckets}
	}
	policy["fingerprint"] = canonicalHash(policy)
	return canonicalHash(policy)
}

type nodeDescriptor struct {
	ID          string             `json:"id"`
	OperationID string             `json:"operation_id"`
	Version     Version            `json:"required_version"`
	Work        Work               `json:"work"`
	Inputs      []string           `json:"inputs"`
	Outputs     []string           `json:"outputs"`
	Attributes  map[string]Literal `json:"attributes"`
}

type blockDescriptor struct {
	ID    string           `json:"id"`
	Nodes []nodeDescriptor `json:"nodes"`
}

type stateDescriptor struct {
	ID             string   `json:"id"`
	ValueID        string   `json:"value_id"`
	Tensor         *Tensor  `json:"tensor"`
	Lifetime       Lifetime `json:"lifetime"`
	Demand         any      `json:"capacity_demand"`
	Initialization string   `json:"initialization"`
}

type weightDescriptor struct {
	ID      string  `json:"weight_id"`
	ValueID string  `json:"value_id"`
	Tensor  *Tensor `json:"tensor"`
}

type programDescriptor struct {
	FamilyID string             `json:"family_id"`
	Inputs   []string           `json:"inputs"`
	Blocks   []blockDescriptor  `json:"blocks"`
	States   []stateDescriptor  `json:"states"`
	Weights  []weightDescriptor `json:"weights"`
	Outputs  []string           `json:"outputs"`
}

func (p *Plan) programFingerprint() string {
	program, nodes := &p.Input.Program, p.Nodes
	d := programDescriptor{FamilyID: program.FamilyID, Outputs: idsOf(program.Outputs)}
	for _, input := range program.Inputs {
		d.Inputs = append(d.Inputs, input.ValueID)
	}
	for _, block := range program.Blocks {
		described := blockDescriptor{ID: block.ID}
		for _, n := range nodes[:len(block.Nodes)] {
			described.Nodes = append(described.Nodes,
				nodeDescriptor{n.Node.ID, n.Node.OperationID, n.requiredVersion(), n.Work, idsOf(n.Node.Inputs), idsOf(n.Node.Outputs), n.Attributes})
		}
		d.Blocks, nodes = append(d.Blocks, described), nodes[len(block.Nodes):]
	}
	for _, state := range program.States {
		var demand any = "fixed_per_scope"
		if state.TokenScaled {
			demand = object{"token_scaled": object{"bytes_per_token": state.BytesPerToken, "maximum_tokens": state.MaximumTokens}}
		}
		d.States = append(d.States, stateDescriptor{state.ID, state.ValueID, state.Tensor, state.Lifetime, demand, initialization(state.Zeroed)})
	}
	for _, weight := range program.Weights {
		d.Weights = append(d.Weights, weightDescriptor{weight.ID, weight.ValueID, weight.Tensor})
	}
	slices.SortFunc(d.States, func(a, b stateDescriptor) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(d.Weights, func(a, b weightDescriptor) int { return cmp.Compare(a.ID, b.ID) })
	return declaredHash(d)
}

func idsOf(references []Reference) (ids []string) {
	for _, reference := range references {
		ids = append(ids, reference.ID)
	}
	return ids
}

func initialization(zeroed bool) string {
	if zeroed {
		return "zero"
	}
	return "none"
}
