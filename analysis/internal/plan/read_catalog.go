package plan

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
)

const defaultDeviceID, defaultDeviceClass = "device.0", "accelerator"

// catalog merges a catalog with its includes. A fragment is one that other files may complete.
func (r *reader) catalog(own site, isFragment func([]site) bool) resolve.Catalog {
	catalog := resolve.Catalog{Origin: own.origin()}
	var parts []site
	catalog.Partial = r.contain(func() {
		parts = r.gather(own, nil)
		for _, part := range parts {
			for entry := range r.entries(part.get("operations")) {
				if operation := r.operation(entry, isExported(part)); operation.ID != "" {
					catalog.Operations = append(catalog.Operations, operation)
				}
			}
		}
		for _, part := range parts {
			for entry := range r.entries(part.get("providers")) {
				if list := r.providerList(entry, isExported(part)); list.OperationID != "" {
					catalog.Providers = append(catalog.Providers, list)
				}
			}
		}
	}) || isFragment(parts)
	catalog.Device = r.device(parts, &catalog)
	r.estimators(parts, &catalog)
	for _, part := range parts {
		catalog.Engines = optional(part.get("engine_providers"), catalog.Engines, asJSON)
		catalog.Materializers = optional(part.get("weight_materializers"), catalog.Materializers, asJSON)
	}
	return catalog
}

// asJSON writes a value that is only passed on.
func asJSON(s site) string {
	var parts []string
	switch node := s.node; node.Kind {
	case syntax.Mapping:
		for _, pair := range node.Pairs {
			parts = append(parts, quoteJSON(pair.Key.Text)+":"+asJSON(s.entry(pair)))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case syntax.Sequence:
		for i := range node.Items {
			parts = append(parts, asJSON(s.item(i)))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case syntax.Scalar:
		if !node.Quoted && jsontext.Value(node.Text).IsValid() {
			return node.Text
		}
		return quoteJSON(node.Text)
	}
	return "null"
}

func quoteJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // What is not UTF-8 is replaced.
	return string(quoted)
}

func (r *reader) device(parts []site, catalog *resolve.Catalog) resolve.Device {
	merged := &mergedDevice{keys: map[string]site{}, catalog: parts[len(parts)-1]}
	device := resolve.Device{Origin: merged}
	device.Broken = r.contain(func() {
		for _, part := range parts {
			r.expect(part.get("device").sound())
			for entry := range r.entries(part.get("device")) {
				merged.keys[entry.key.Text] = entry
			}
		}
		memory, profiles := merged.get("total_memory_bytes"), merged.get("dynamic_storage_profiles")
		r.expect(!catalog.Partial || !memory.absent() && !profiles.absent())
		device.ID = optional(merged.get("id"), defaultDeviceID, r.id)
		device.Class = word(r, merged.get("class"), defaultDeviceClass)
		device.Ordinal = optional(merged.get("ordinal"), 0, r.unsigned32)
		device.Fingerprint = optional(merged.get("runtime_implementation_fingerprint"), resolve.Digest(device.ID), r.fingerprint)
		device.MemoryBytes, device.Profiles = optional(memory, 0, r.unsigned), r.profileSet(profiles)
		var all []string
		for _, list := range catalog.Providers {
			for _, provider := range list.Providers {
				all = append(all, provider.Capabilities...)
			}
		}
		device.Capabilities = optional(merged.get("capabilities"), resolve.Set(all...), r.capabilities)
	})
	return device
}

func (r *reader) providerList(s site, exported bool) *resolve.ProviderList {
	list := &resolve.ProviderList{Origin: s.origin(), OperationID: r.use(operationName, s.name())}
	operation := r.operations[list.OperationID]
	if operation == nil {
		operation = &resolve.Operation{Version: resolve.FirstVersion}
	}
	for item := range r.items(s) {
		provider := &resolve.Provider{Origin: item.origin(), ID: r.define(providerName, item.get("provider_id"))}
		provider.Broken = r.part(item, func() {
			if r.provider(item, provider, operation); exported {
				r.requireAll(item, providerField)
			} else {
				addDefaultSlots(provider, operation)
			}
		})
		if provider.ID != "" {
			list.Providers = append(list.Providers, provider)
		}
	}
	return list
}

func (r *reader) provider(s site, p *resolve.Provider, operation *resolve.Operation) {
	p.OperationID = optional(s.get("operation_id"), "", r.id)
	p.OperationFingerprint = optional(s.get("operation_fingerprint"), "", r.fingerprint)
	if operation.Origin != nil && siteOf(operation.Origin).hasIgnoredKeys() {
		p.OperationFingerprint = ""
	}
	p.DeviceID = optional(s.get("device_id"), "", r.id)
	p.Fingerprint = optional(s.get("provider_implementation_fingerprint"), resolve.Digest(p.ID), r.fingerprint)
	p.Semantics = r.semantics(s.get("execution_semantics"))
	if given := s.get("fixed_tensor_work"); !given.absent() {
		p.FixedTensorWork = new(r.flag(given))
	}
	if given := s.get("checkpoint"); !given.absent() {
		p.Checkpoint = jsontext.Value(asJSON(given))
	}
	p.Version = optional(s.get("version"), operation.Version, r.version)
	p.Capabilities = optional(s.get("capabilities"), operation.Provider.Capabilities, r.capabilities)
	p.WeightFormats = optional(s.get("accepted_weight_formats"), []string{resolve.DenseFormat}, r.ids)
	p.QuantizationFormats = r.ids(s.get("accepted_quantization_formats"))
	p.Storage = each(r, s.get("dynamic_storage_bindings"), func(s site) resolve.Slot {
		return resolve.Slot{Role: word(r, s.get("role"), resolve.In), Ordinal: r.unsigned(s.get("ordinal")), Storage: r.requirement(s.get("storage"))}
	})
	p.EstimatorID = optional(s.get("resource_estimator_id"), p.ID, r.id)
	p.EstimatorVersion = optional(s.get("resource_estimator_version"), resolve.FirstVersion, r.version)
	p.EstimatorFingerprint = optional(s.get("resource_estimator_implementation_fingerprint"), resolve.Digest(p.EstimatorID), r.fingerprint)
}

func (r *reader) semantics(s site) resolve.Semantics {
	semantics := resolve.Semantics{
		Version:       optional(s.get("contract_version"), resolve.FirstVersion, r.version),
		Repeatability: resolve.Bitwise,
		Replay:        word(r, s.get("replay_equivalence"), resolve.Replayable),
	}
	semantics.Fingerprint = semantics.ExpectedFingerprint()
	if given := s.get("contract_fingerprint"); given.is(syntax.Scalar) && given.node.Text != semantics.Fingerprint && s.sound() && !s.hasIgnoredKeys() {
		r.add(given, invalidFingerprint.At(given.span(), "these semantics have the fingerprint %s", semantics.Fingerprint).
			WithFix("Use that fingerprint", s.file.tree.Replace(given.node, semantics.Fingerprint)...))
	}
	return semantics
}

// addDefaultSlots makes each slot that a provider does not list contiguous.
func addDefaultSlots(p *resolve.Provider, operation *resolve.Operation) {
	listed := p.Storage
	add := func(role resolve.Role, count int) {
		for ordinal := range uint64(count) {
			if !slices.ContainsFunc(listed, func(s resolve.Slot) bool { return s.Role == role && s.Ordinal == ordinal }) {
				p.Storage = append(p.Storage, resolve.Slot{Role: role, Ordinal: ordinal, Storage: resolve.Contiguous})
			}
		}
	}
	add(resolve.In, len(operation.Inputs))
	add(resolve.Out, len(operation.Outputs))
}
