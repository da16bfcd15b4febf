package resolve

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
)

// The limits of a catalog.
const (
	maxOperations  = 4096
	maxProviders   = 16384
	maxOracleDepth = 64
)

// An Offer is an operation of the catalog with its providers.
type Offer struct {
	*Operation
	Providers []*Provider // Sorted by id.

	fingerprint string
	attributes  []string // Sorted.
	symbols     []string
	usable      bool // The contract is sound, so nodes can be held to it.
	disputed    bool // A provider is broken or invalid, so no choice among them can be trusted.
}

// Usable reports whether the operation is free of errors.
func (o *Offer) Usable() bool { return o.usable }

func (r *resolver) checkCatalog() {
	r.checkDevice()
	ids := firsts{}
	var offers []*Offer
	for _, operation := range r.Catalog.Operations {
		if ids.claim(&r.problems, CatalogDuplicate, "operation", operation.ID, at(operation.Origin)) {
			offer := &Offer{Operation: operation, symbols: operation.Symbols(), attributes: slices.Sorted(maps.Keys(operation.Attributes.Entries))}
			r.plan.Operations[operation.ID] = offer
			offers = append(offers, offer)
			r.checkOperation(offer)
		}
	}
	providers := r.pairProviders()
	for _, offer := range offers {
		r.checkOracle(offer)
		slices.SortFunc(offer.Providers, func(a, b *Provider) int { return cmp.Compare(a.ID, b.ID) })
		if len(offer.Providers) == 0 {
			offer.disputed = true
			if !r.Catalog.Partial {
				r.problems.add(CatalogUnpaired, at(offer.Origin), "%s has no provider", offer.ID).hint("list one under providers")
			}
		}
		r.incomplete = r.incomplete || !offer.usable || offer.disputed
	}
	if len(offers) == 0 && !r.Catalog.Partial {
		r.problems.add(catalogSize, at(r.Catalog.Origin), "the catalog has no operation")
	}
	if len(offers) > maxOperations || providers > maxProviders {
		r.problems.add(catalogSize, at(r.Catalog.Origin), "the catalog has %d operations and %d providers; the limits are %d and %d",
			len(offers), providers, maxOperations, maxProviders)
	}
}

func (r *resolver) checkDevice() {
	device := &r.Catalog.Device
	if device.Broken {
		r.incomplete = true
		return
	}
	if device.MemoryBytes == 0 {
		r.problems.add(invalidDevice, at(device.Origin, "total_memory_bytes"), "the device has no memory")
	}
	if len(device.Profiles) == 0 {
		r.problems.add(invalidDevice, at(device.Origin, "dynamic_storage_profiles"), "the device has no storage profile")
	}
}

func (r *resolver) checkOperation(offer *Offer) {
	if offer.Broken {
		return
	}
	before := len(r.problems)
	invalid := func(place Place, format string, args ...any) {
		r.problems.add(InvalidOperation, place, format, args...)
	}
	origin := offer.Origin
	if len(offer.Outputs) == 0 {
		invalid(at(origin, "outputs"), "an operation needs an output")
	}
	for i, contract := range offer.Inputs {
		if err := contract.check(); err != nil {
			invalid(at(origin, "inputs", i), "%v", err)
		}
		if contract.Access == Write {
			invalid(at(origin, "inputs", i, "access"), "an input is read or read_write, never write")
		}
		if contract.Alias.Kind != NoAlias {
			invalid(at(origin, "inputs", i, "alias"), "only an output can have an alias")
		}
	}
	for i, contract := range offer.Outputs {
		if err := contract.check(); err != nil {
			invalid(at(origin, "outputs", i), "%v", err)
		}
		if contract.Access == Read {
			invalid(at(origin, "outputs", i, "access"), "an output is write or read_write, never read")
		}
		if contract.Alias.Kind != NoAlias && contract.Alias.Input >= uint64(len(offer.Inputs)) {
			invalid(at(origin, "outputs", i, "alias"), "there is no input %d to alias; inputs count from 0", contract.Alias.Input)
		}
		if offer.Oracle.Tolerance != nil && slices.Contains(contract.ElementTypes, "bool") {
			invalid(at(origin, "oracle"), "a tolerance cannot judge output %d, which may be bool", i)
		}
	}
	if !IsPowerOfTwo(offer.Resources.Alignment) {
		invalid(at(origin, "resources", "minimum_value_alignment_bytes"), "the alignment %d is not a power of two", offer.Resources.Alignment)
	}
	if minimum := offer.Provider.MinimumVersion; minimum.Major != offer.Version.Major {
		invalid(at(origin, "provider", "minimum_version"), "minimum_version %s has another major than the operation's %s", minimum, offer.Version)
	}
	if tolerance := offer.Oracle.Tolerance; tolerance != nil && tolerance.Numerator < 0 {
		invalid(at(origin, "oracle", offer.Oracle.Kind, "tolerance"), "the tolerance is negative")
	}
	for _, name := range offer.attributes {
		if err := offer.Attributes.Entries[name].check(); err != nil {
			r.problems.add(invalidAttribute, at(origin, "attributes", "entries", name, "constraint"), "%v", err)
		}
	}
	offer.usable = len(r.problems) == before
	offer.fingerprint = offer.Fingerprint()
}

// pairProviders gives each operation its providers, and counts them.
func (r *resolver) pairProviders() (count int) {
	ids := map[string]firsts{}
	for _, offer := range r.plan.Operations {
		ids[offer.ID] = firsts{}
	}
	for _, group := range r.Catalog.Providers {
		count += len(group.Providers)
		offer := r.plan.Operations[group.OperationID]
		if offer == nil {
			if !r.Catalog.Partial {
				r.problems.add(CatalogUnpaired, at(group.Origin), "providers are listed for %s, which is not an operation", group.OperationID).about(group.OperationID)
			}
			continue
		}
		for _, provider := range group.Providers {
			before := len(r.problems)
			if ids[offer.ID].claim(&r.problems, CatalogDuplicate, "provider", provider.ID, at(provider.Origin, "provider_id")) {
				offer.Providers = append(offer.Providers, provider)
				r.checkProvider(offer, provider)
			}
			offer.disputed = offer.disputed || provider.Broken || len(r.problems) > before
		}
	}
	return count
}

func (r *resolver) checkProvider(offer *Offer, provider *Provider) {
	if provider.Broken || !offer.usable {
		return
	}
	origin, device := provider.Origin, &r.Catalog.Device
	claim := func(field, claimed, actual string) {
		if claimed != "" && claimed != actual {
			r.problems.add(providerMismatch, at(origin, field), "%s is %s, but the catalog has %s", field, claimed, actual)
		}
	}
	claim("operation_id", provider.OperationID, offer.ID)
	claim("operation_fingerprint", provider.OperationFingerprint, offer.fingerprint)
	r.checkSlots(offer, provider)
	if !provider.Version.satisfies(offer.Version) || !provider.Version.satisfies(offer.Provider.MinimumVersion) {
		r.problems.add(catalogProviderVersion, at(origin, "version"), "version %s does not satisfy both the operation's %s and its minimum_version %s",
			provider.Version, offer.Version, offer.Provider.MinimumVersion)
	}
	if lacking := without(offer.Provider.Capabilities, provider.Capabilities); lacking != nil {
		r.problems.add(providerCapability, at(origin, "capabilities"), "the provider lacks %s, which its operation requires", human.List(lacking))
	}
	if device.Broken {
		return
	}
	claim("device_id", provider.DeviceID, device.ID)
	// A sound provider has its operation's capabilities, so this covers the operation too.
	if lacking := without(provider.Capabilities, device.Capabilities); lacking != nil {
		r.problems.add(deviceCapability, at(device.Origin, "capabilities"), "the device lacks %s", human.List(lacking)).
			note(at(origin, "provider_id"), "%s needs it", provider.ID)
	}
}

func (r *resolver) checkSlots(offer *Offer, provider *Provider) {
	if len(provider.Storage) == 0 {
		r.problems.add(providerMismatch, at(provider.Origin, "dynamic_storage_bindings"), "the provider has no storage binding")
	}
	for i, slot := range provider.Storage {
		place, contracts := at(provider.Origin, "dynamic_storage_bindings", i), offer.Inputs
		if slot.Role == Out {
			contracts = offer.Outputs
		}
		if slot.Ordinal >= uint64(len(contracts)) {
			r.problems.add(providerMismatch, place, "%s has no %s %d; they count from 0", offer.ID, slot.Role, slot.Ordinal)
		} else if provider.slot(slot.Role, slot.Ordinal) != &provider.Storage[i] {
			r.problems.add(providerMismatch, place, "%s %d has two storage bindings", slot.Role, slot.Ordinal)
		}
	}
}

// slot returns the provider's storage binding for an input or output, or nil.
func (p *Provider) slot(role Role, ordinal uint64) *Slot {
	for i := range p.Storage {
		if slot := &p.Storage[i]; slot.Role == role && slot.Ordinal == ordinal {
			return slot
		}
	}
	return nil
}

func (r *resolver) checkOracle(offer *Offer) {
	oracle := offer.Oracle
	if !offer.usable || oracle.Reference == "" {
		return
	}
	invalid := func(format string, args ...any) {
		r.problems.add(invalidOracle, at(offer.Origin, "oracle", oracle.Kind, "operation_id"), format, args...)
	}
	signature := func(o *Offer) []byte { return mustCompact([]any{o.Inputs, o.Outputs, o.Attributes}) }
	switch reference := r.plan.Operations[oracle.Reference]; {
	case reference == nil && r.Catalog.Partial, reference != nil && !reference.usable:
	case reference == nil:
		invalid("the reference %s is not an operation", oracle.Reference)
	case !reference.Version.satisfies(oracle.Version):
		invalid("the reference has version %s, which does not satisfy %s", reference.Version, oracle.Version)
	case !bytes.Equal(signature(offer), signature(reference)):
		invalid("the reference has other inputs, outputs or attributes")
	default:
		for depth := 1; reference != nil; depth++ {
			if depth >= maxOracleDepth {
				invalid("the chain of references loops, or is longer than %d", maxOracleDepth)
				return
			}
			reference = r.plan.Operations[reference.Oracle.Reference]
		}
	}
}
